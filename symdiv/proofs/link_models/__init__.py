"""The paper on links that transform one distribution into another.

Throughout, K(f1:f2) is the Kullback-Leibler divergence and M(s) = ∫ f1^s f2^(1-s). The Rényi
divergence is K_q(f1:f2) = log M(q)/(q-1), so it is symmetric exactly when M(q) = M(1-q).
"""

from symdiv.proofs.logic import Slip

TITLE = "“Probability Link Models with Symmetric Information Divergence”"
MODULES = (
    "proposition_1",
    "corollary_1",
    "example_1",
    "example_2",
    "location_scale",
    "example_3",
    "proposition_2",
    "example_4",
    "example_5",
    "bounds",
    "proportional_hazards",
    "odds_models",
    "table_1",
    "refit",
    "figure_4",
    "equilibrium",
    "example_6",
    "remark_1",
    "corollary_2",
    "gaussian_copula",
    "fgm_copula",
)
SLIPS = (
    Slip("Section 2", "A link has a continuous density", "No result needs it; Example 2's jumps"),
    Slip("(1)", "G(x) on the left", "S1(x)"),
    Slip("Above (5)", "G takes F2 to F2", "F2 to F1"),
    Slip("(7)", "K_i0", "K_j0"),
    Slip("(8)", "w_i", "w_j"),
    Slip("Proof of Proposition 1", "u = F2(x)", "u = S2(x)"),
    Slip("After (22)", "The integral in (22) is a multiple of an entropy", "All of (22) is"),
    Slip("Proof of Proposition 2", "v = G⁻¹(x)", "v = G⁻¹(u)"),
    Slip("Proof of Proposition 2", "One left side, twice", "The second is ∫ f1^q f2^(1-q)"),
)
