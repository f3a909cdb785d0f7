"""Rank, average and compare probability models by information divergence."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from symdiv import __version__
from symdiv.cli.options import settle_output

# Each command imports what it needs only when it runs, so that --help is instant.
_COMMANDS = ("demo", "fit", "rank", "screen", "compare", "sample-size", "derive", "verify")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Report wrong usage in one line, which a screen of options would bury."""
        self.exit(2, f"{self.prog}: {message}; see {self.prog} --help\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    parser = _Parser(prog="symdiv", description=__doc__)
    parser.add_argument("--version", action="version", version=f"symdiv {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = import_module(f"symdiv.cli.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args((sys.argv[1:] if arguments is None else arguments) or ["--help"])

    def report(message: object, *details: object) -> None:
        print(f"symdiv {args.command}: {message}", file=sys.stderr)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        settle_output(args)
        with warnings.catch_warnings():
            warnings.showwarning = report  # type: ignore[assignment]
            status = int(args.run(args))
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        report(f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except (ValueError, ArithmeticError, RuntimeError, ModuleNotFoundError) as error:
        report(error)
        return 1
    except MemoryError as error:
        report(f"out of memory. {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return status
