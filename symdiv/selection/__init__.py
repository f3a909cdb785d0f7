"""Choose among fitted models by information divergence."""

from symdiv.selection.averaging import ModelAverage
from symdiv.selection.bootstrap import RankingBootstrap
from symdiv.selection.ranking import rank
from symdiv.selection.result import Ranking
from symdiv.selection.screening import Screening, screen
from symdiv.selection.validation import CrossValidation

__all__ = [
    "CrossValidation",
    "ModelAverage",
    "Ranking",
    "RankingBootstrap",
    "Screening",
    "rank",
    "screen",
]
