"""Against clusters that the tests start on loopback."""

import json
import os
import socket
import sys
from functools import partial

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ratingopt.cluster
from bandit.cli.main import main as bandit_main
from ratingopt.cli.main import main
from ratingopt.cluster import cluster
from ratingopt.errors import InputError, RatingOptError
from ratingopt.runtime import dask_client
from ratingopt.runtime.parallel import in_parallel, in_processes
from ratingopt.training import nested
from tests.processes import TWO_VALUED, save_firms

distributed = pytest.importorskip("distributed")


def local_cluster(workers, **details):
    import dask

    # The scheduler serves a few pages even with no dashboard, so those too are kept to loopback.
    pages = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with dask.config.set({"distributed.scheduler.allowed-failures": 1}):
        return distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address=None,
            scheduler_kwargs=pages,
            silence_logs=50,
            **details,
        )


@pytest.fixture(scope="module")
def address():
    with local_cluster(2) as workers:
        yield workers.scheduler_address


def without_times(facts):
    if isinstance(facts, dict):
        return {k: without_times(v) for k, v in facts.items() if "seconds" not in k and k != "report"}
    return list(map(without_times, facts)) if isinstance(facts, list) else facts


def tasks_run(address):
    with distributed.Client(address, set_as_default=False) as client:
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


@pytest.mark.parametrize("command", ["solve", "sweep", "bandit"])
def test_results_equal_the_local_ones(address, command, tmp_path, capsys):
    table = [str(save_firms(tmp_path / "firms.csv")), *TWO_VALUED, "--classifier", "linear", "--folds", "3"]
    run, words = {
        "solve": (main, ["solve", *table, "-S", "2"]),
        "sweep": (main, ["sweep", *table, "-S", "1,2", "--q", "-0.1", "--method", "ha,exact"]),
        "bandit": (bandit_main, ["run", "--rounds", "100", "--sets", "3", "--policies", "treeucb,linucb"]),
    }[command]
    found, before = [], tasks_run(address)
    for name, where in (("here", []), ("there", ["--scheduler", address])):
        assert run([*words, *where, "--json", "-o", str(tmp_path / f"{name}.xlsx")]) == 0
        found.append(without_times(json.loads(capsys.readouterr().out) | {"picture": None}))
    assert found[0] == found[1]
    assert tasks_run(address) >= before + 3


def test_results_are_the_same_when_a_worker_dies_in_a_fold(address, solve, tmp_path, monkeypatch):
    source, options = save_firms(tmp_path / "firms.csv"), (*TWO_VALUED, "--classifier", "linear", "-S", 2)
    local, mark, here = solve(source, *options).facts, tmp_path / "died", os.getpid()

    def dying_once(work, index):
        if index == 1 and os.getpid() != here and not mark.exists():
            mark.touch()
            os._exit(1)
        return work(index)

    monkeypatch.setattr(
        nested, "in_parallel", lambda work, *rest: in_parallel(partial(dying_once, work), *rest)
    )
    assert without_times(solve(source, *options, "--scheduler", address).facts) == without_times(local)
    assert mark.exists()


def test_tasks_get_one_blas_thread_whatever_the_worker_had(address):
    def threads(_):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def raise_limit():
        import numpy  # noqa: F401

        threadpool_limits(4)
        return threads(None)

    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        assert all(4 in found for found in client.run(raise_limit).values())
    with cluster(address):
        assert in_parallel(threads, range(4), -1, "Counting") == [{1}] * 4


def test_an_error_in_a_task_surfaces_as_itself(address):
    def refuse(_):
        raise InputError("Not this one.")

    with pytest.raises(InputError, match="Not this one"), cluster(address):
        in_parallel(refuse, range(3), -1, "Refusing")


def test_a_task_that_kills_every_worker_it_meets_costs_only_itself(address):
    with cluster(address):
        assert list(in_processes(lambda _: os._exit(1), [0], -1)) == [(0, None)]
        assert dict(in_processes(str, range(3), -1)) == {0: "0", 1: "1", 2: "2"}


def test_a_worker_with_another_release_is_refused(address, monkeypatch):
    monkeypatch.setattr(ratingopt.cluster, "__version__", "99")
    with pytest.raises(InputError, match="needs ratingopt 99"), cluster(address):
        pass


def test_a_scheduler_with_no_workers_or_one_that_goes_away(monkeypatch):
    monkeypatch.setattr(dask_client, "WORKER_SECONDS", 0.2)
    monkeypatch.setattr(dask_client, "CONNECT_SECONDS", 2)
    with local_cluster(0, processes=False) as empty:
        with pytest.raises(InputError, match="has no workers"), cluster(empty.scheduler_address):
            pass
        empty.scale(1)
        empty.wait_for_workers(1)
        with pytest.raises(RatingOptError, match="stopped answering"), cluster(empty.scheduler_address):
            for _ in in_processes(str, range(50), -1):
                empty.close()


@pytest.mark.parametrize("listening", [False, True])
def test_an_address_where_no_scheduler_answers(solve, table, monkeypatch, listening):
    monkeypatch.setattr(dask_client, "CONNECT_SECONDS", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listening:
            own.listen()
        run = solve(table, "--scheduler", f"tcp://127.0.0.1:{own.getsockname()[1]}")
    assert run.status == 2 and run.err.startswith("Error: No Dask scheduler answers")


def test_a_missing_dask_and_an_empty_address_are_named(solve, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "needs Dask" in solve(table, "--scheduler", "anywhere").err
    assert "needs an address" in solve(table, "--scheduler", " ").err
