"""Run a function in another process, and kill that process when its time is up.

A signal reaches only the main thread, and no exception interrupts a long integer operation, so
only a separate process can really be stopped. It is a fresh interpreter: `multiprocessing` would
either fork a threaded program or run the user's script again. Its hash seed is fixed, which makes
SymPy's results repeatable. A worker is kept for the next call, and exits as soon as the pipe from
its parent closes, however the parent ended.
"""

import atexit
import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

T = TypeVar("T")

DEFAULT_SECONDS = 30.0


class TimeLimitError(TimeoutError):
    """A symbolic computation was stopped at its time limit."""


class _Worker:
    def __init__(self) -> None:
        path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONHASHSEED": "0", "PYTHONPATH": path},
        )
        self.requests = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        self.ready = False

    def call(self, request: bytes, seconds: float) -> bytes:
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self.process.kill()

        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), expire)
        timer.daemon = True
        try:
            # Starting the interpreter does not count against the limit.
            self.ready = self.ready or pickle.load(self.replies)
            timer.start()
            _send(request, self.requests)
            return pickle.load(self.replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            if expired.is_set():
                raise TimeLimitError(f"stopped at the time limit of {seconds:.3g} s") from None
            status = self.process.wait()
            raise RuntimeError(f"the process running SymPy ended with status {status}") from None
        finally:
            timer.cancel()
            if timer.is_alive():
                timer.join()
            self.ready = not expired.is_set()

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.requests.close()
        self.replies.close()
        self.process.wait()


_idle: list[_Worker] = []


def run_limited(seconds: float, function: Callable[..., T], *args: Any) -> T:
    """Return ``function(*args)``, computed in a process that is killed after `seconds`.

    The function, its arguments and its result must be picklable. Its exceptions are raised here.

    Raises
    ------
    TimeLimitError
        If the time ran out.
    """
    if seconds <= 0:
        raise TimeLimitError("no time was left")
    request = pickle.dumps((function, args))
    worker = _take_worker()
    try:
        reply = worker.call(request, seconds)
    except BaseException:
        worker.stop()
        raise
    if worker.ready and not _idle:
        _idle.append(worker)
    else:
        worker.stop()
    result, error = pickle.loads(reply)
    if error is not None:
        raise error
    return result


class Deadline:
    """A time limit that several calls share."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self.end, self.struck = seconds, time.monotonic() + seconds, False

    def run(self, share: float, function: Callable[..., T], *args: Any) -> T:
        """Call `run_limited` with at most this share of the whole time."""
        try:
            left = self.end - time.monotonic()
            return run_limited(min(share * self.seconds, left), function, *args)
        except TimeLimitError:
            self.struck = True
            raise


def _take_worker() -> _Worker:
    with suppress(IndexError):
        worker = _idle.pop()
        if worker.process.poll() is None:
            return worker
        worker.stop()
    return _Worker()


@atexit.register
def _release_workers() -> None:
    # In a forked child, Popen finds that the worker is not its own, and only the pipes close.
    while _idle:
        _idle.pop().stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_release_workers)


def _send(message: object, stream: IO[bytes]) -> None:
    pickle.dump(message, stream)
    stream.flush()


def _serve() -> None:
    """Answer requests from standard input until it closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then kills us.
    gc.set_threshold(200_000)  # SymPy makes many objects and few cycles.
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    import sympy  # noqa: F401

    _send(True, replies)
    while True:
        request = requests.get()
        try:
            function, args = pickle.loads(request)
            reply = pickle.dumps((function(*args), None))
        except Exception as error:
            error.add_note(f"In the process running SymPy:\n{traceback.format_exc()}")
            reply = pickle.dumps((None, error))
        _send(reply, replies)
