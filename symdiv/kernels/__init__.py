"""The generated kernels, as NumPy ufuncs such as ``po_kl`` and ``ph_renyi_reverse``.

The widest instruction set that the processor has is chosen at import. The environment variables
``SYMDIV_SIMD`` and ``SYMDIV_NUM_THREADS`` override that and the number of threads.
"""

import os

try:
    from symdiv.kernels._loop import MAX_PARAMETERS, ORDER_RANGE, set_threads
except ModuleNotFoundError as error:
    error.add_note("This is symdiv's unbuilt source: leave its folder, or run `pip install -e .`")
    raise
from symdiv.kernels import _numeric
from symdiv.kernels._tables import LinkKernels, Variant, available_variants, ufunc_at

__all__ = [
    "ACTIVE",
    "MAX_PARAMETERS",
    "ORDER_RANGE",
    "LinkKernels",
    "Variant",
    "available_variants",
    "set_threads",
    "ufunc_at",
    "usable_cpus",
]


def usable_cpus() -> int:
    """Return the number of CPUs that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


#: The variant in use.
ACTIVE = Variant(os.environ.get("SYMDIV_SIMD") or available_variants()[-1])

set_threads(int(os.environ.get("SYMDIV_NUM_THREADS") or usable_cpus()))

# A ufunc is pickled by name, so each must be an attribute of a module.
for _link in (*ACTIVE.links.values(), *ACTIVE.shaped_links.values(), *ACTIVE.copulas.values()):
    for _ufunc in (_link.kl, _link.kl_reverse, _link.renyi, _link.renyi_reverse):
        _home = vars(_numeric) if _numeric.is_tabulated(_ufunc) else globals()
        _home.setdefault(_ufunc.__name__, _ufunc)
        _ufunc.__module__ = _home["__name__"]
del _link, _ufunc, _home
