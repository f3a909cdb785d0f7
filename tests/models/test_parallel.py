import threading
import time
from functools import partial

import numpy as np
import pytest

from symdiv.models.parallel import replicate, run_tasks


def draw(rng):
    return rng.normal()


def test_replicates_depend_only_on_the_seed_and_their_number():
    expected = replicate(draw, 40, seed=1, workers=1)
    assert len(set(expected)) == 40
    assert replicate(draw, 40, seed=1, workers=3, batch=7) == expected
    assert replicate(draw, 9, seed=1, workers=2) == expected[:9]
    assert replicate(draw, 9, seed=np.random.default_rng(1)) == expected[:9]
    assert not set(replicate(draw, 40, seed=2)) & set(expected)


def test_work_that_a_task_starts_stays_in_its_thread():
    def task():
        return {threading.get_ident(), *run_tasks([threading.get_ident] * 4, workers=4)}

    assert [len(threads) for threads in run_tasks([task] * 3, workers=2)] == [1, 1, 1]


def test_a_lone_task_runs_in_the_callers_thread():
    assert list(run_tasks([threading.get_ident], workers=2)) == [threading.get_ident()]


def test_an_error_in_a_task_reaches_the_caller():
    with pytest.raises(ValueError, match="invalid literal"):
        list(run_tasks([partial(int, "1"), partial(int, "x")], workers=2))


@pytest.mark.parametrize("workers", [0, -1, 1.5, "2", True])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(ValueError, match="workers must be a positive whole number"):
        replicate(draw, 2, workers=workers)


def test_long_tasks_stop_when_their_caller_is_interrupted():
    started, stopped = threading.Event(), threading.Event()

    def long():
        try:
            started.set()
            list(run_tasks([partial(time.sleep, 0.01)] * 3000, workers=1))
        finally:
            stopped.set()

    def failing():
        started.wait()
        raise ValueError("enough")

    with pytest.raises(ValueError, match="enough"):
        list(run_tasks([failing, long], workers=2))
    assert stopped.wait(10)
