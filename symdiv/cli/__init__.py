"""Rank, average and compare probability models by information divergence."""

import argparse
import os
import sys
from collections.abc import Sequence

from symdiv import __version__
from symdiv.cli import demo, derive, fit, rank, verify

# Each command imports what it needs only when it runs, so that --help is instant.
_COMMANDS = (demo, fit, rank, derive, verify)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    parser = argparse.ArgumentParser(prog="symdiv", description=__doc__)
    parser.add_argument("--version", action="version", version=f"symdiv {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for module in _COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(arguments)
    try:
        status = int(args.run(args))
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        print(f"symdiv {args.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
