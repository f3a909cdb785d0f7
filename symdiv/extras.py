"""Import what only an extra installs."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {module.partition('.')[0]}, which is not installed; "
            f'in a clone of symdiv, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
