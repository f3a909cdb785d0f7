"""Time rivals side by side, and print Markdown tables."""

import math
import time
from typing import NamedTuple


def race(calls, seconds=0.25, rounds=5):
    """Return each call's best time. Rivals take turns, so a busy moment does not favour one."""
    best = dict.fromkeys(calls, math.inf)
    for call in calls.values():
        call()  # compile and warm up
    for _ in range(rounds):
        for name, call in calls.items():
            stop = time.perf_counter() + seconds / rounds
            while True:
                start = time.perf_counter()
                call()
                end = time.perf_counter()
                best[name] = min(best[name], end - start)
                if end > stop:
                    break
    return best


def print_header(*names):
    print()
    print_row(*names)
    print("|" + "---|" * len(names))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


class Row(NamedTuple):
    """One line of the table: our time for a task, and that of the fastest peer."""

    task: str
    size: str
    seconds: float
    peer: str
    peer_seconds: float


def contest(task, size, ours, peers, **options):
    """Race `ours` against a dictionary of peers."""
    times = race({"symdiv": ours, **peers}, **options)
    peer = min(peers, key=times.get)
    return Row(task, size, times["symdiv"], peer, times[peer])


def print_rows(rows):
    print_header("Task", "Size", "symdiv", "Peer", "Its time", "Ratio")
    for task, size, ours, peer, theirs in rows:
        print_row(task, size, duration(ours), peer, duration(theirs), f"{theirs / ours:.1f}")
