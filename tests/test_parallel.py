import os
import subprocess
import time
from contextlib import suppress

import psutil

from ratingopt.runtime.parallel import in_processes
from tests.processes import posix_only, press_ctrl_c, started, wait_until

SLEEPERS = """
import sys, time
from ratingopt.cli.main import exit_status
from ratingopt.runtime.parallel import in_processes
sys.exit(exit_status(lambda: list(in_processes(time.sleep, [60, 60], 2))))
"""


def test_a_task_that_kills_its_process_costs_only_those_that_were_running():
    def work(number):
        time.sleep(0.05)
        return os._exit(1) if number == 2 else number * 10

    assert dict(in_processes(work, range(4), 1)) == {0: 0, 1: 10, 2: None, 3: 30}
    results = dict(in_processes(work, range(2, 8), 2))
    assert results.pop(0) is None and len(results) == 5
    assert sum(result != 10 * (index + 2) for index, result in results.items()) <= 1


def test_one_job_runs_one_task_at_a_time_and_not_in_this_process():
    def work(_):
        start = time.time()
        time.sleep(0.1)
        return start, time.time(), os.getpid()

    starts, ends, ids = zip(*sorted(outcome for _, outcome in in_processes(work, range(4), 1)), strict=True)
    assert all(end <= start for end, start in zip(ends, starts[1:], strict=False))
    assert os.getpid() not in ids


@posix_only
def test_ctrl_c_while_workers_load_prints_one_line():
    with started("-c", SLEEPERS) as process:
        wait_until(lambda: len(psutil.Process(process.pid).children()) >= 4)  # two keep track of locks
        while process.poll() is None:
            time.sleep(0.1)
            press_ctrl_c(process)
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)  # a press in the instant of launching is not heard
        assert process.communicate() == ("", "Interrupted.\n")
