"""Check the papers' claims, their errata and the new results."""

import argparse
import sys

from symdiv.cli.options import add_output_options
from symdiv.cli.writing import write_text


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="check only the claims whose name starts so"
    )
    add_output_options(parser, ("table", "json"))


def run(args: argparse.Namespace) -> int:
    """Print a row for each claim. Return 1 on any surprise, and 2 for a name that is unknown."""
    from tqdm import tqdm

    from symdiv import proofs
    from symdiv.proofs import report

    claims = proofs.claims()
    for name in args.names:
        if not any(claim.name.startswith(name) for claim in claims):
            message = f"no claim's name starts with {name!r}; run without names to see them all"
            print(f"symdiv verify: {message}", file=sys.stderr)
            return 2
    chosen = [claim for claim in claims if claim.name.startswith(tuple(args.names) or "")]
    findings = [claim.run() for claim in tqdm(chosen, unit="claim", leave=False, disable=None)]
    write_text(args, (report.as_json if args.format == "json" else report.as_table)(findings))
    return int(any(finding.surprise for finding in findings))
