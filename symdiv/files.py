"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path of the same name to write to, which replaces `path` if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be replaced
        yield Path(path)
        return
    target = check_writable(path)
    with TemporaryDirectory(prefix=".symdiv-", dir=target.parent) as folder:
        yield (draft := Path(folder, Path(path).name))
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Return `path` with its links followed, or say why no file can be written there."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: permission denied")
    return target
