"""Choose among fitted models by information divergence."""

from symdiv.selection.ranking import rank
from symdiv.selection.result import Ranking

__all__ = ["Ranking", "rank"]
