"""The paper on comparing a reference model r with a fitted model f that is not nested in it."""

from symdiv.proofs.logic import Slip

TITLE = "“Applications of a Kullback-Leibler divergence for comparing non-nested models”"
MODULES = (
    "property_1_1",
    "property_1_2",
    "property_1_3",
    "thresholds",
    "empirical_estimate",
    "example_1",
    "example_2",
    "sample_sizes",
)
SLIPS = (
    Slip("After (2.9)", "Q(σr²/σr²)", "Q(σr²/σf²)"),
    Slip("After (2.9)", "The scale has no label between its first threshold and 5", "It needs one"),
    Slip("Table 1", "Days in hospital", "The text models the number of stays"),
    Slip("Example 3", "f is not nested in r", "f is r with every covariate's γ set to 0"),
    Slip("Example 3", "4,031, and θ12 as the last of class 2", "4.031, and θ23"),
    Slip(
        "Example 4",
        "The ratio of a probability of a count to a normal density",
        "That ratio depends on the unit of the count; both models must be discrete",
    ),
    Slip(
        "Section 4",
        "Exchanging r and f gives a maximum discrepancy",
        "The fitted model is still at its best, so it is still a minimum",
    ),
)
