"""Run long work through joblib, with progress on a terminal.

Tasks run on threads, so they should release the GIL. Under ``joblib.parallel_config`` they run on
the backend that it names, such as Dask, so they must be picklable, and safe to run twice.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import chain, islice
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from symdiv.kernels import usable_cpus

T = TypeVar("T")


class _Run:
    """One call of `run_tasks`. Its threads cannot be killed, so they ask whether to go on."""

    abandoned = False


# Work that a task starts stays in that task, and shows no progress of its own.
_ENCLOSING: ContextVar[_Run | None] = ContextVar("enclosing", default=None)


def check_count(option: str, count: object, least: int = 1) -> int:
    """Return `count` if it is a whole number from `least` up, and otherwise raise."""
    if not isinstance(count, Integral) or isinstance(count, bool) or int(count) < least:
        wanted = "a positive whole number" if least == 1 else f"a whole number, at least {least}"
        raise ValueError(f"{option} must be {wanted}, not {count!r}")
    return int(count)


def check_workers(workers: int | None) -> int:
    """Return the number of threads to use."""
    return usable_cpus() if workers is None else check_count("workers", workers)


def run_tasks(tasks: Iterable[Callable[[], T]], workers: int | None) -> Iterator[T]:
    """Yield the tasks' results in order. Tasks are drawn as needed.

    `workers` counts threads. A Dask cluster uses all of its own, whatever `workers` is.
    """
    workers = check_workers(workers)
    remaining = iter(tasks)
    first = list(islice(remaining, 2))
    tasks = chain(first, remaining)
    if _ENCLOSING.get() or len(first) < 2:  # a pool would take longer to start than a small task
        for task in tasks:
            stop_if_abandoned()
            yield task()
        return
    from joblib import Parallel, delayed

    # A task takes no arguments: joblib would scatter them, and Dask cannot recompute scattered
    # data when the worker that holds it dies.
    run, pool = _Run(), Parallel(workers, prefer="threads", return_as="generator")
    try:
        yield from pool(delayed(partial(_perform, run, task))() for task in tasks)
    finally:
        run.abandoned = True


def stop_if_abandoned() -> None:
    """Raise CancelledError inside a task whose caller has stopped waiting, as after Ctrl-C."""
    if (run := _ENCLOSING.get()) and run.abandoned:
        raise CancelledError


def _perform(run: _Run, task: Callable[[], T]) -> T:
    token = _ENCLOSING.set(run)
    try:
        return task()
    finally:
        _ENCLOSING.reset(token)


def gather(tasks: Sequence[Callable[[], T]], workers: int | None, unit: str) -> list[T]:
    """Return the results of `run_tasks`, and show how many tasks are done."""
    results = []
    with progress(len(tasks), unit) as advance:
        for result in run_tasks(tasks, workers):
            results.append(result)
            advance(1)
    return results


def replicate(
    function: Callable[[np.random.Generator], T],
    count: int,
    *,
    seed: Any = None,
    workers: int | None = None,
    batch: int = 1,
    unit: str = "replicate",
) -> list[T]:
    """Call `function` `count` times, each time with a random generator of its own.

    Replicate k's generator depends only on `seed` and k, so neither `workers` nor `batch` affects
    the results, and a longer run begins with the results of a shorter one.

    Parameters
    ----------
    seed : optional
        Anything that `numpy.random.default_rng` takes.
    batch : int
        The replicates in one task. Aim for 0.01 to 0.5 seconds, unless `function` itself uses
        `run_tasks`, which stops between tasks after Ctrl-C.
    unit : str
        What the progress bar counts.
    """
    entropy = np.random.default_rng(seed).integers(2**32, size=4).tolist()
    tasks = (
        partial(_replicates, function, entropy, range(count)[start : start + batch])
        for start in range(0, count, batch)
    )
    results: list[T] = []
    with progress(count, unit) as advance:
        for done in run_tasks(tasks, workers):
            results += done
            advance(len(done))
    return results


def _replicates(
    function: Callable[[np.random.Generator], T], entropy: list[int], numbers: range
) -> list[T]:
    seeds = (np.random.SeedSequence(entropy, spawn_key=[k]) for k in numbers)
    return [function(np.random.default_rng(seed)) for seed in seeds]


@contextmanager
def progress(total: int, unit: str) -> Iterator[Callable[[int], object]]:
    """Give a function that reports work done. A bar appears on a terminal, after a second."""
    if _ENCLOSING.get() or not (sys.stderr and sys.stderr.isatty()):
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, delay=1, leave=False) as bar:
        yield bar.update
