"""Sharing a kernel's numbered tasks among threads, without paying for threads on a small job."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from gdl.graphs.arrays import Ints
from gdl.runtime import progress
from gdl.runtime.threads import StopFlag, job_count, map_threads

Worker = Callable[[Ints, int, StopFlag], None]
"""Takes tasks from a shared counter until none is left, its patience in steps is spent, or it is stopped."""

PATIENCE = 200_000
"""About the steps that cost as much as starting threads."""
_STEPS_BETWEEN_REPORTS = 20_000_000


@dataclass(frozen=True)
class Crew:
    jobs: int | None
    brief_tasks: bool
    """Whether each task is short enough for the calling thread, which hears no Ctrl-C inside a kernel."""
    description: str | None = None
    """What a progress bar calls work that may take long."""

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
            self._share(idle + [start() for _ in range(threads - len(idle))], tickets, tasks)

    def _share(self, workers: list[Worker], tickets: Ints, tasks: int) -> None:
        with ExitStack() as bars:
            advance: progress.Advance | None = None
            reported = 0

            def work(worker: Worker, stop: StopFlag) -> None:
                nonlocal advance, reported
                while True:
                    worker(tickets, _STEPS_BETWEEN_REPORTS, stop)
                    if stop[0] or (taken := int(tickets[0])) >= tasks:
                        return
                    if self.description and worker is workers[0]:  # short work shows no bar
                        advance = advance or bars.enter_context(progress.track(self.description, tasks))
                        advance(taken - reported)
                        reported = taken

            map_threads(work, workers, len(workers))
