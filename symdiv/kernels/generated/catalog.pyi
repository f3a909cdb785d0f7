# This keeps type checkers out of catalog.py, whose nested NumPy calls can take them many minutes.
from symdiv.kernels.facts import Facts

LINKS: tuple[Facts, ...]
COPULAS: tuple[Facts, ...]
