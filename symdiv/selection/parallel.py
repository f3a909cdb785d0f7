"""Run long work on several threads, with progress on a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import TypeVar

from symdiv.kernels import usable_cpus

T = TypeVar("T")


def check_workers(workers: int | None) -> int:
    """Return the number of workers to use."""
    if workers is None:
        return usable_cpus()
    if not isinstance(workers, Integral) or workers < 1:
        raise ValueError(f"workers must be a positive whole number or None, not {workers!r}")
    return workers


def run_tasks(tasks: Iterable[Callable[[], T]], workers: int) -> Iterator[T]:
    """Yield the tasks' results in order. Tasks are drawn as needed, and should release the GIL."""
    if workers == 1:
        return (task() for task in tasks)
    from joblib import Parallel, delayed

    pool = Parallel(workers, prefer="threads", return_as="generator")
    return iter(pool(delayed(task)() for task in tasks))


@contextmanager
def progress(total: int, unit: str) -> Iterator[Callable[[int], object]]:
    """Give a function that reports work done. A bar appears on a terminal, after a second."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, delay=1, leave=False) as bar:
        yield bar.update
