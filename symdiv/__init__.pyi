# ruff: noqa: F403
from symdiv import datasets as datasets
from symdiv import kernels as kernels
from symdiv import plots as plots
from symdiv import sklearn as sklearn
from symdiv import symbolic as symbolic
from symdiv.comparison import *
from symdiv.divergence import *
from symdiv.divergence.derived import *
from symdiv.divergence.pairs import *
from symdiv.models import *
from symdiv.models.regression import *
from symdiv.models.trajectories import *
from symdiv.selection import *

__version__: str
