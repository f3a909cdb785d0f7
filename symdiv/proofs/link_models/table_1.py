"""Table 1: the primary biliary cirrhosis trial.

These claims concern the table's own arithmetic. Pairs of figures are for edema absent and present.
"""

from symdiv.proofs.link_models.printed_table import (
    COLUMNS,
    MISSING_EFFECT,
    MISSING_MODEL,
    averaging,
    interval,
    kl,
    ranking,
    table,
)
from symdiv.proofs.logic import (
    Figure,
    Misprint,
    Steps,
    agrees,
    calculation,
    compares,
    figures,
    same,
    theorem,
)

FULL_MODEL = 31
Pair = tuple[Figure, ...]


def _misranked(column: str, missing: Figure = MISSING_EFFECT) -> int:
    printed = table()[f"rank_{column}"].astype(int)
    return sum(printed[model] != rank for rank, model in enumerate(ranking(column, missing), 1))


def _terms(model: int) -> tuple[str, ...]:
    return tuple(table()["terms"][model].split(" + "))


@calculation("Table 1", disagreeing=0)
def table_divergences(disagreeing: int) -> Steps:
    """Every divergence in Table 1 is (12) at the effect beside it, to within rounding."""
    for column in COLUMNS:
        rows = table()[[f"effect_{column}", f"kl_{column}"]].itertuples(index=False)
        count = sum(0 not in kl(interval(effect)) - interval(value) for effect, value in rows)
        yield agrees(f"With edema {column}, this many rows disagree", count, disagreeing)


@theorem("Table 1, and the remarks on it", misranked=0, above_full=(14, 13))
def table_ranks(misranked: int, above_full: tuple[int, int]) -> Steps:
    """The ranks in Table 1 follow from its effects, once the missing one is supplied.

    Of the 30 smaller models, 14 and 13 outrank the full one: about half, as the paper says.
    """
    for column, count in zip(COLUMNS, above_full, strict=True):
        yield same(f"With edema {column}, this many ranks are wrong", _misranked(column), misranked)
        yield same(
            "This many models outrank the full one", ranking(column).index(FULL_MODEL), count
        )


@calculation(
    "Table 1, model 10",
    effect=Misprint(Figure(table()["effect_present"][MISSING_MODEL]), MISSING_EFFECT),
)
def missing_entry(effect: Figure) -> Steps:
    """Model 10 needs its own effect with edema present, about -4.46; the table has a blank.

    A blank stands for the value without edema, but this model contains edema. The value is
    inferred from the printed average effect, 13.376, and it restores all the printed ranks.
    """
    yield same("No printed rank is wrong", _misranked("present", effect), 0)
    models = averaging("present", effect)
    yield agrees("The average effect is as printed", models.mean(models.effects), Figure("13.376"))


@calculation(
    "Table 1, last two rows",
    effect=Misprint(*figures("12.286 12.289")),
    divergence=Misprint(*figures("10.286 10.289")),
    bound_absent=Misprint(*figures("11.977 11.974")),
    bound_present=Misprint(*figures("12.005 12.56")),
)
def summary_rows(
    effect: Figure, divergence: Figure, bound_absent: Figure, bound_present: Figure
) -> Steps:
    """Four figures in the last two rows of Table 1 do not follow from the rows above.

    Without edema, the average effect, its divergence and the bound are each off by 0.003, which
    is more than the rounding of the rows allows. With edema the bound is off by 0.55, given the
    inferred effect of model 10.
    """
    absent, present = map(averaging, COLUMNS)
    average = absent.mean(absent.effects)
    yield agrees("Without edema, this is the average effect", average, effect)
    yield agrees("This is its divergence", kl(average), divergence)
    yield agrees("This is Σ w K", absent.mean(absent.divergences), bound_absent)
    yield agrees("With edema, this is Σ w K", present.mean(present.divergences), bound_present)


@calculation("Table 1, last row", bounds=Misprint(figures("11.977 12.005"), figures("5.12 4.67")))
def meaning_of_last_row(bounds: Pair) -> Steps:
    """The last row bounds the mixture's divergence from the null, not from the average model.

    For the average model f_r, (9) gives Σ w_j K(f_j:f_r), which is less than half as large.
    """
    for column, bound in zip(COLUMNS, bounds, strict=True):
        models = averaging(column)
        found = models.mean_divergence(models.mean(models.effects))
        yield agrees(f"With edema {column}, this is the bound for f_r", found, bound)


@theorem(
    "First remark on Table 1",
    best=Misprint(("age", "log(albumin)"), ("age", "log(protime)")),
    singles=Misprint((5, 3, 1), (5, 3, 2)),
)
def best_subsets(best: tuple[str, ...], singles: tuple[int, ...]) -> Steps:
    """The best subset is age with log(protime), and with edema the third best feature is edema.

    The text gives the best subset, model 9, as {z1, z3} for {z1, z5}. It ranks the single
    features 5, 3, 1 at both points, which holds only without edema. It is right that the best
    subsets of three and four features contain model 9.
    """
    for column in COLUMNS:
        yield same(f"With edema {column}, this subset is best", _terms(ranking(column)[0]), best)
        subsets = [set(_terms(model)) for model in ranking(column)]
        three, four = (next(terms for terms in subsets if len(terms) == size) for size in (3, 4))
        yield same("The best of three and of four contain it", set(best) <= three & four, True)
    found = tuple(model for model in ranking("present") if len(_terms(model)) == 1)
    yield same("With edema present, these single features lead", found[:3], singles)


@calculation("Second remark on Table 1", relation=">")
def average_beats_full_model(relation: str) -> Steps:
    """At both points the average model is more informative than the full one."""
    for column in COLUMNS:
        models = averaging(column)
        sides = kl(models.mean(models.effects)), models.divergences[FULL_MODEL - 1]
        yield compares(
            f"With edema {column}, average {relation} full", sides[0], relation, sides[1]
        )
