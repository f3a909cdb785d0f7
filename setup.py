"""Build the extension modules. Everything else is in pyproject.toml."""

import os
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

CSRC = Path("symdiv/csrc")

# Cython's memoryview code takes longer to compile than most of the modules, so they share a copy.
SHARED = "symdiv._cython"

# Kernels fuse multiply-adds only where they say so, and read neither errno nor exception flags.
FLAGS = [*(CSRC / "flags.txt").read_text().split(), "-pthread"]


def extension(source: Path) -> Extension:
    """Describe the module built from a Cython file. ``_name.pyx`` takes the C in csrc/name."""
    kernels = sorted((CSRC / source.stem.lstrip("_")).glob("*.c"))
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(path) for path in (source, *kernels)],
        depends=sorted(map(str, CSRC.rglob("*.h" if kernels else "kernel.h"))),
        include_dirs=[str(CSRC), numpy.get_include()],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=FLAGS,
        extra_link_args=["-pthread"],
        libraries=["m"],
    )


if __name__ == "__main__":  # Cython's worker processes may import this file
    modules = [extension(source) for source in sorted(Path("symdiv").rglob("*.pyx"))]
    modules.sort(key=lambda module: -len(module.sources))  # the slowest to compile start first
    setup(
        ext_modules=cythonize(
            [*modules, Extension(SHARED, ["symdiv/_cython.c"], extra_compile_args=["-g0"])],
            build_dir="build/cython",
            nthreads=os.cpu_count(),
            shared_utility_qualified_name=SHARED,
            compiler_directives={
                "language_level": 3,
                "infer_types": True,
                "boundscheck": False,
                "cdivision": True,
                "initializedcheck": False,
                "wraparound": False,
            },
        ),
        options={"build_ext": {"parallel": True}},
    )
