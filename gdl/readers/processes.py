"""Helper processes for work that holds the GIL, as RDKit's does.

`multiprocessing` will not do: spawning runs an unguarded script again, forking is unsafe beside threads or
torch, and a daemonic process such as a Dask worker may do neither. These are plain subprocesses.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

from gdl.errors import GDLError

Task = TypeVar("Task")
Result = TypeVar("Result")

_SERVE = "import sys; sys.path[:] = sys.argv[1:]; from gdl.readers.processes import serve; serve()"


def map_ahead(function: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> Iterator[Result]:
    """Results in order, from threads that run only a few tasks ahead of the consumer."""
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(function, task))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class Helpers:
    """One process for each thread that calls at the same time. They end with the `with` block."""

    def __init__(self) -> None:
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._started: list[subprocess.Popen[bytes]] = []
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        for process in self._started:
            process.kill()
            with suppress(OSError), process:  # closes its pipes, and waits
                pass

    def _take(self) -> subprocess.Popen[bytes]:
        if self._closed:
            raise GDLError("the helper processes were stopped")
        with suppress(Empty):
            return self._idle.get_nowait()
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent
        )
        self._started.append(process)
        return process

    def call(self, function: Callable[[Task], Result], task: Task) -> Result:
        process = self._take()
        assert process.stdin and process.stdout
        try:
            pickle.dump((function, task), process.stdin)
            process.stdin.flush()
            result: Result = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise GDLError(f"a helper process ended with status {process.wait()}") from error
        self._idle.put(process)
        return result


def serve() -> None:
    """Answer calls until the parent goes away."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints gets among the replies
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            call: tuple[Callable[[Any], Any], Any] = pickle.load(sys.stdin.buffer)
            pickle.dump(call[0](call[1]), replies)
            replies.flush()
    os._exit(0)
