"""--scheduler. It is no setting, so that a workbook cannot name a machine to send its reader's data to."""

import argparse
from contextlib import AbstractContextManager, nullcontext


def add_scheduler(parser: argparse.ArgumentParser, tasks: str) -> None:
    """Add --scheduler to `parser`. `tasks` names, for --help, what would run on the cluster."""
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help=f"run the {tasks} on this Dask cluster, as in tcp://HOST:8786"
    )


def scheduled(options: argparse.Namespace) -> AbstractContextManager[None]:
    """Return a context in which tasks run on the cluster that `options` names, if it names one."""
    if getattr(options, "scheduler", None) is None:
        return nullcontext()
    from ratingopt.cluster import cluster

    return cluster(options.scheduler)
