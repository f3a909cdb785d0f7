import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp

from symdiv.symbolic import SurvivalLink, TimeLimitError
from symdiv.symbolic.timelimit import run_limited


def test_results_and_errors_come_back():
    assert run_limited(60, divmod, 7, 2) == (3, 1)
    with pytest.raises(ZeroDivisionError):
        run_limited(60, divmod, 7, 0)


def test_an_uninterruptible_call_is_stopped_off_the_main_thread():
    worker = run_limited(60, os.getpid)
    with ThreadPoolExecutor(1) as pool, pytest.raises(TimeLimitError, match=r"0\.2 s"):
        pool.submit(run_limited, 0.2, pow, 7, 10**9).result()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    assert run_limited(60, os.getpid) != worker


def test_a_crash_is_not_taken_for_a_timeout():
    with pytest.raises(RuntimeError, match="status 3"):
        run_limited(60, os._exit, 3)


def test_running_out_of_time_gives_an_integral_and_no_verdict():
    u = sp.Symbol("u")
    link = SurvivalLink(u**2, u, {})
    link.validate()
    link.time_limit = 1e-9
    assert link.kl().has(sp.Integral)
    assert "time limit" in link.derive().reason
    assert link.symmetry().status == "undecided"
    link.time_limit = 60
    assert link.kl() == sp.log(2) - sp.S.Half


def test_an_unguarded_script_runs_once_and_leaves_no_worker_when_killed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import time\n"
        "from symdiv.symbolic.timelimit import run_limited\n"
        "print(run_limited(60, abs, -1), flush=True)\n"
        "run_limited(600, time.sleep, 600)\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, script], **pipes) as parent:
        assert parent.stdout.readline() == b"1\n"
        time.sleep(0.2)
        parent.kill()
        # The worker shares the standard error pipe, which ends only when it has exited too.
        assert parent.communicate(timeout=120) == (b"", b"")
