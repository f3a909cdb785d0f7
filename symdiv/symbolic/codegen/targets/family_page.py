"""The manual's page of the families' densities and closed forms."""

import sympy
from sympy import Expr, S

from symdiv.symbolic.catalog.families import FAMILIES
from symdiv.symbolic.families.definition import Family
from symdiv.symbolic.families.derivation import Pair
from symdiv.symbolic.families.reduction import Reduction

_INTRODUCTION = r"""# Closed forms of the families

These are the formulas behind [`sd.kl` and `sd.renyi`](distributions.md). The second member's
parameters carry the subscript 2, and $q$ is the Rényi order. The first condition that holds
applies. Members with all their mass at one point are left out, and $\operatorname{exprel}(x)$ is
$(e^x - 1)/x$.

A *derived* form comes from SymPy: from the log-partition function, of which KL is the Bregman
divergence and Rényi the Jensen gap, or by integration. A *stated* form is checked numerically only.
The tests compare both kinds with quadrature of the definition."""

_VECTORS = r"""## Vector families

These forms are stated, and checked numerically only.

- **categorical:** the sum over categories of the Poisson form, at means $p_k$ and $p_{2,k}$, is KL.
  For Rényi it is $(e^{(q-1)K_q} - 1)/(q-1)$.
- **dirichlet:** the sum over $k > 1$ of the beta form, at $a = \alpha_k$ and
  $b = \sum_{j<k} \alpha_j$.
- **multivariate-normal:** with $\Sigma_q = q\Sigma_2 + (1-q)\Sigma$ and $\delta = \mu - \mu_2$,
  the value is infinite unless $\Sigma_q$ is positive definite, and KL is the limit at $q = 1$ of

```math
K_q = \frac{q}{2} \delta' \Sigma_q^{-1} \delta
    - \frac{1}{2(q-1)} \log \frac{|\Sigma_q|}{|\Sigma|^{1-q} |\Sigma_2|^q}
```"""


def _section(family: Family) -> str:
    pair = Pair(family)
    reduction, names = Reduction(pair), {}
    for first, second in pair.twins.items():
        name = sympy.latex(first)
        names[first] = name if len(name) == 1 or "\\" in name else rf"\mathrm{{{name}}}"
        names[second] = f"{names[first]}_2"

    def show(expr: Expr) -> str:
        return str(sympy.latex(expr, symbol_names=names))

    lower, upper = map(show, family.support)
    lines = [f"## {family.name}({', '.join(map(str, family.parameters))})"]
    lines += [f"From ${lower}$ to ${upper}$:", _math(rf"\log f(x) = {show(family.log_density)}")]
    if any(reduction.cases) and reduction.definitions:
        defined = (f"${show(key)} = {show(value)}$" for key, value in reduction.definitions.items())
        lines.append(f"Let {' and '.join(defined)}.")
    for renyi, (title, stated) in enumerate(
        [("KL", family.stated_kl), ("Rényi", family.stated_renyi)]
    ):
        cases = reduction.cases[renyi]
        if not cases:
            lines.append(f"{title} is integrated.")
            continue
        rows = []
        for test, value in cases:
            found = r"\text{numerical}" if value is S.NaN else show(value)
            rows.append((found, r"\text{otherwise}" if S(test) is S.true else show(test)))
        body = r" \\ ".join(map(" & ".join, rows))
        lines.append(f"{title}, {'stated' if stated else 'derived'}:")
        lines.append(
            _math(rows[0][0] if len(rows) == 1 else rf"\begin{{cases}} {body} \end{{cases}}")
        )
    return "\n\n".join(lines)


def _math(formula: str) -> str:
    return f"```math\n{formula}\n```"


def files() -> dict[str, str]:
    """Return the page."""
    sections = [_section(family) for family in FAMILIES if not family.name.startswith("_")]
    return {"../docs/family-forms.md": "\n\n".join([_INTRODUCTION, *sections, _VECTORS])}
