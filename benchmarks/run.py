"""Print one table of every benchmark's rows, with the hardware and the versions."""

import argparse
import platform
import re
import sys
import tomllib
import traceback
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module, metadata
from multiprocessing import get_context
from pathlib import Path

from timing import print_rows

from symdiv import kernels

FOLDER = Path(__file__).parent
NAMES = sorted(
    path.stem for path in FOLDER.glob("*.py") if "\ndef rows(" in path.read_text("utf-8")
)


def processor():
    details = Path("/proc/cpuinfo")
    found = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    return found[1] if found else platform.machine()


def versions():
    """Name the versions of NumPy, SciPy, pandas and the peers that are installed."""
    project = tomllib.loads((FOLDER.parent / "pyproject.toml").read_text("utf-8"))["project"]
    peers = (re.match(r"[\w-]+", peer)[0] for peer in project["optional-dependencies"]["bench"])
    return ", ".join(
        f"{name} {found.version}"
        for name in ("numpy", "scipy", "pandas", *peers)
        for found in metadata.distributions(name=name)
        if name != "symdiv"
    )


def measure(name):
    return list(import_module(name).rows())


def all_rows(names, failures):
    """Run each benchmark in a process of its own, so that no peer's threads outlive it."""
    for name in names:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            try:
                yield from process.submit(measure, name).result()
            except Exception:
                traceback.print_exc()
                failures.append(name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    for name in set(names) - set(NAMES):
        parser.error(f"there is no benchmark {name!r}; choose from {', '.join(NAMES)}")

    print(f"{processor()}, {kernels.usable_cpus()} CPUs, {kernels.ACTIVE.name} kernels")
    print(f"Python {platform.python_version()} ({platform.python_compiler()}), {versions()}")
    print_rows(all_rows(names, failures := []))
    if failures:
        sys.exit(f"failed: {', '.join(failures)}")


if __name__ == "__main__":
    main()
