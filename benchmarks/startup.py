"""Time whole processes: importing symdiv, its help, and a ranking from the command line."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from timing import Row, print_rows, race

PBC = Path(__file__).parents[1] / "symdiv/datasets/pbc.csv"
FORMULA = "Surv(time, status == 2) ~ age + edema + log(albumin) + log(bili) + log(protime)"


def python(*arguments):
    command = [sys.executable, *arguments]
    installed = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # an installed package has bytecode
    return partial(subprocess.run, command, check=True, capture_output=True, env=installed)


def rows():
    """Yield each time against its budget, so a ratio above 1 meets the target."""
    times = race(
        {
            "numpy": python("-c", "import numpy"),
            "import": python("-c", "import symdiv; symdiv.link('po').kl(1.0)"),
            "help": python("-m", "symdiv", "--help"),
            "rank": python("-m", "symdiv", "rank", PBC, FORMULA),
        },
        rounds=9,
    )
    budget = "budget: 1.5 × `import numpy`"
    yield Row("`import symdiv` and a kernel", "1", times["import"], budget, 1.5 * times["numpy"])
    yield Row("`symdiv --help`", "", times["help"], "budget", 0.3)
    yield Row("`symdiv rank`, in all", "PBC, 5 terms", times["rank"], "budget", 1.5)


if __name__ == "__main__":
    print_rows(rows())
