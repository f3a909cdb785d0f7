"""Transform both members of a pair alike, so that the first becomes a standard one."""

from __future__ import annotations

import sympy
from sympy import Abs, Expr, Piecewise, Symbol

from symdiv.symbolic.families.definition import Case
from symdiv.symbolic.families.derivation import Pair
from symdiv.symbolic.families.differences import Difference


class Reduction:
    """A pair's closed forms in fewer symbols, which neither overflow nor cancel needlessly.

    Attributes
    ----------
    definitions : dict
        The new symbols that the closed forms use, in terms of the parameters.
    steps : dict
        The symbols for the steps from the first member to the second, likewise.
    """

    def __init__(self, pair: Pair) -> None:
        self.definitions: dict[Symbol, Expr] = {}
        self.steps: dict[Symbol, Expr] = {}
        self._standard: dict[Symbol, Expr] = {}
        self._moves: dict[Symbol, tuple[Expr, Expr]] = {}
        family, twins = pair.family, pair.twins
        for first, second in twins.items():
            step = second - first
            if first == family.location:
                shift = step / family.scale
                self._add(first, second, Symbol("delta", real=True), 0, shift, shift)
            elif first == family.scale:
                self._add(
                    first, second, Symbol("rho", positive=True), 1, second / first, step / first
                )
            elif first == family.sign:  # Reflect, so that success is the rarer outcome.
                start, sign = Symbol("lambda", real=True), Piecewise((-1, first > 0), (1, True))
                self.definitions[start] = -Abs(first)
                self._add(
                    first, second, Symbol("lambda2", real=True), start, sign * second, sign * step
                )
            else:
                self._add(first, second, second, first, second, step)
        self.cases = tuple(tuple(map(self._reduce, pair.cases(renyi))) for renyi in (False, True))

    def stabilised(self, value: Expr) -> Expr:
        """Return a closed form as its change from where the two members are equal."""
        return Difference(self._moves).change(value) if value.free_symbols else value

    def _add(
        self, first: Symbol, second: Symbol, new: Symbol, start: Expr, end: Expr, step: Expr
    ) -> None:
        """Let `new` stand for `second`. It is `end`, a `step` from the `start` of `first`."""
        self._standard |= {first: sympy.S(start), second: new}
        if new != second:
            self.definitions[new] = end
        name = new if start == 0 else Symbol(f"{first}_step", real=True)
        self._moves[new] = sympy.S(start), name
        self.steps[name] = step

    def _reduce(self, case: Case) -> Case:
        tests = sympy.And.make_args(sympy.S(case.condition))
        # Two parameters compare exactly, and would not after a division.
        reduced = [
            test if all(side.is_Atom for side in test.args) else test.xreplace(self._standard)
            for test in tests
        ]
        value = sympy.expand_log(case.value.xreplace(self._standard))
        return Case(sympy.And(*reduced), sympy.powsimp(value, combine="exp"))
