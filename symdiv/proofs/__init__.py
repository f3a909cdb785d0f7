"""The claims of the two papers behind symdiv, their errata, and new results, checked by machine.

Each module of `link_models`, `non_nested` and `new_results` states one result and checks it,
in the vocabulary of `logic`. ``symdiv verify`` runs them all.

Examples
--------
>>> from symdiv import proofs
>>> proofs.claims()[0].run().outcome
<Outcome.PROVED: 'proved'>
"""

from symdiv.proofs.contents import claims
from symdiv.proofs.logic import Claim, Finding, Outcome, Step

__all__ = ["Claim", "Finding", "Outcome", "Step", "claims"]
