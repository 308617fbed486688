"""Sharing a kernel's numbered tasks among threads, without paying for threads on a small job."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.runtime.threads import StopFlag, job_count, map_threads

Worker = Callable[[Ints, int, StopFlag], None]
"""Takes tasks from a shared counter until none is left, its patience in steps is spent, or it is stopped."""

PATIENCE = 200_000
"""About the steps that cost as much as starting threads."""
_ENDLESS = 2**62


@dataclass(frozen=True)
class Crew:
    jobs: int | None
    brief_tasks: bool
    """Whether each task is short enough for the calling thread, which hears no Ctrl-C inside a kernel."""

    def run(self, start: Callable[[], Worker], tasks: int) -> None:
        """`start` makes a worker with scratch space of its own."""
        jobs, tickets = job_count(self.jobs), np.zeros(1, np.int64)
        idle = []
        if self.brief_tasks:
            idle.append(start())
            never = np.zeros(1, np.uint8)
            idle[0](tickets, PATIENCE, never)
            while jobs == 1 and tickets[0] < tasks:
                idle[0](tickets, 10 * PATIENCE, never)
        if (threads := min(jobs, tasks - int(tickets[0]))) > 0:
            workers = idle + [start() for _ in range(threads - len(idle))]
            map_threads(lambda worker, stop: worker(tickets, _ENDLESS, stop), workers, threads)
