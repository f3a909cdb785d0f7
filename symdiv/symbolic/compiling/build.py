"""Build a link's library once, and keep it on disk."""

import ctypes
import hashlib
import os
import pickle
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs
import sympy

from symdiv.kernels import ACTIVE
from symdiv.symbolic.compiling.plan import Plan, print_library

_PACKAGE = Path(__file__).parents[2]
_CSRC = _PACKAGE / "csrc"


def find_compiler() -> list[str] | None:
    """Return the command for the C compiler: ``$CC`` if it is set, else Python's own or ``cc``."""
    given = os.environ.get("CC")
    commands = map(
        shlex.split, [given] if given else [sysconfig.get_config_var("CC") or "cc", "cc"]
    )
    return next((command for command in commands if shutil.which(command[0])), None)


@cache
def _generator_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted([*_PACKAGE.glob("symbolic/**/*.py"), *_CSRC.rglob("*.[ht]*")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def load(
    definition: str, make_plan: Callable[[], Plan], compiler: list[str]
) -> tuple[Plan, ctypes.CDLL]:
    """Return the plan and the library for a definition, building them unless they are cached.

    Each build has a folder of its own, which is renamed into place when it is whole. Of two
    processes that build at once, the second finds the place taken and uses the first one's.
    """
    system = sys.implementation.cache_tag, platform.machine(), platform.libc_ver(), ACTIVE.name
    key = repr((definition, _generator_digest(), sympy.__version__, compiler, system))
    root = Path(os.environ.get("SYMDIV_CACHE") or platformdirs.user_cache_dir("symdiv"))
    folder = root / hashlib.sha256(key.encode()).hexdigest()[:32]
    if not folder.exists():
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            (build := Path(scratch, "build")).mkdir()
            plan = make_plan()
            build_library(print_library(plan), compiler, ACTIVE.name, build)
            (build / "plan.pickle").write_bytes(pickle.dumps(plan))
            try:
                build.rename(folder)
            except OSError:
                if not folder.exists():
                    raise
    try:
        return pickle.loads((folder / "plan.pickle").read_bytes()), ctypes.CDLL(
            str(folder / "link.so")
        )
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise OSError(f"cannot load the cached build in {folder}; delete it ({error})") from error


def build_library(source: str, compiler: list[str], variant: str, folder: Path) -> None:
    """Compile `source` into ``link.so`` in `folder`, with the flags of the built-in kernels."""
    (folder / "link.c").write_text(source, encoding="utf-8")
    flags = [*(_CSRC / "flags.txt").read_text().split(), f"-DSYMDIV_{variant.upper()}"]
    command = [
        *compiler,
        *flags,
        "-shared",
        "-fPIC",
        f"-I{_CSRC}",
        "link.c",
        "-o",
        "link.so",
        "-lm",
    ]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if run.returncode:
        raise RuntimeError(f"the C compiler {compiler[0]} failed:\n{run.stderr[-2000:]}")


def address(library: ctypes.CDLL | None, name: str) -> int:
    """Return the address of an exported kernel, or 0 if there is none."""
    if not hasattr(library, f"export_{name}"):
        return 0
    return ctypes.c_void_p.in_dll(library, f"export_{name}").value or 0  # type: ignore[arg-type]
