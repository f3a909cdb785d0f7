"""Build the extension modules. Everything else is in pyproject.toml."""

from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

CSRC = Path("symdiv/csrc")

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


setup(
    ext_modules=cythonize(
        [extension(source) for source in sorted(Path("symdiv").rglob("*.pyx"))],
        build_dir="build/cython",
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
