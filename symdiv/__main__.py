"""The ``symdiv`` command, which is also ``python -m symdiv``."""

import gc

from symdiv.cli import main


def run() -> int:
    """Run a command as a whole process."""
    # Searching the libraries' objects for garbage, as they load and at exit, would add a quarter
    # to a short command.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(run())
