# This keeps type checkers out of forms.py, whose nested NumPy calls can take them many minutes.
from symdiv.divergence.pairs.forms import Form

FORMS: tuple[Form, ...]
