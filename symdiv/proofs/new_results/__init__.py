"""Results that go beyond the papers, in the notation of `symdiv.proofs.link_models`."""

from symdiv.proofs.logic import Slip

TITLE = "Beyond the papers"
MODULES = ("cauchy_link", "tiled_density", "wrapped_cauchy_copula", "clayton_copula")
SLIPS: tuple[Slip, ...] = ()
