"""Write the documentation's results and errata pages."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from symdiv.proofs import claims, pages, report


def main(argv: Sequence[str] | None = None) -> int:
    """Check every claim, and write the pages unless there is a surprise."""
    parser = argparse.ArgumentParser(prog="python -m symdiv.proofs", description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write them, usually docs")
    folder = parser.parse_args(argv).folder
    if not folder.is_dir():
        parser.error(f"{folder} is not a folder")

    findings = {claim.name: claim.run() for claim in claims()}
    if surprises := [finding for finding in findings.values() if finding.surprise]:
        print(report.as_table(surprises), file=sys.stderr)
        return 1
    for name, text in pages.render(findings).items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
