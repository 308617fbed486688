"""Running kernels on all cores, so that Ctrl-C and fork both work."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gdl.errors import GDLError

Task = TypeVar("Task")
Result = TypeVar("Result")
StopFlag = NDArray[np.uint8]


def job_count(jobs: int | None) -> int:
    """The number of workers to use: all cores for None, or for -1 as in scikit-learn."""
    if jobs is None or jobs == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise GDLError(f"jobs must be at least 1, not {jobs}")
    return jobs


def map_threads(
    work: Callable[[Task, StopFlag], Result], tasks: Iterable[Task], jobs: int | None = None
) -> list[Result]:
    """`work(task, stop)` for each task, in order. Long kernels poll `stop[0]` and return once it is set.

    Even one job runs on a worker, which leaves the main thread free to receive Ctrl-C. The pool does not
    outlive the call, because a forked child would inherit it without its threads.
    """
    stop = np.zeros(1, np.uint8)
    pool = ThreadPoolExecutor(job_count(jobs))
    try:
        return [future.result() for future in [pool.submit(work, task, stop) for task in tasks]]
    finally:
        stop[0] = 1
        pool.shutdown(cancel_futures=True)
