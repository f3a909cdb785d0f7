"""Run the command line as ``python -m symdiv``."""

from symdiv.cli import main

raise SystemExit(main())
