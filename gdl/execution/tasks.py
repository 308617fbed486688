"""Running independent tasks here, or on a Dask cluster, with the same results in the same order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any, Generic, TypeVar

from gdl.errors import GDLError
from gdl.runtime import progress

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_TASKS_AHEAD_A_THREAD = 3


def map_tasks(
    function: Callable[[Task], Result], tasks: Iterable[Task], scheduler: str | None = None
) -> Iterator[Result]:
    """`function(task)` for each task, in order: one after another, or on the cluster at `scheduler`.

    Tasks are drawn only a little ahead of the results. `function` travels to each worker once, so what all
    tasks share belongs in it, as with `functools.partial`. A task whose worker dies is run again elsewhere.
    """
    return map(function, tasks) if scheduler is None else _map_on_cluster(function, tasks, scheduler)


class _Parcel(Generic[Task]):
    """Keeps Dask from searching a value's lists and tuples for tasks of its own."""

    def __init__(self, content: Task) -> None:
        self.content = content


def _deliver(function: _Parcel[Task]) -> _Parcel[Task]:
    return function


def _run(function: _Parcel[Callable[[Task], Result]], task: _Parcel[Task]) -> _Parcel[Result | GDLError]:
    try:
        return _Parcel(function.content(task.content))
    except GDLError as error:  # the user's fault, which no worker needs to log as a failure
        return _Parcel(error)


def _map_on_cluster(
    function: Callable[[Task], Result], tasks: Iterable[Task], scheduler: str
) -> Iterator[Result]:
    from distributed import Client, KilledWorker

    def result(future: Any) -> Result:
        try:
            outcome: Result | GDLError = future.result().content
        except KilledWorker as error:
            raise GDLError("a task ended every worker that tried it; they may be short of memory") from error
        except CancelledError as error:
            raise GDLError(f"lost the scheduler at {scheduler}") from error
        if isinstance(outcome, GDLError):
            raise outcome
        return outcome

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GDLError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        if not client.nthreads():
            progress.announce(f"Waiting for a worker to join {scheduler}.")
        # Scattered data would be lost with its worker, whereas the result of a task is made again.
        shared = client.submit(_deliver, _Parcel(function), pure=False)
        running: deque[Any] = deque()
        window = 0
        for number, task in enumerate(tasks):
            if number % 8 == 0:  # workers come and go
                window = _TASKS_AHEAD_A_THREAD * max(2, sum(client.nthreads().values()))
            running.append(client.submit(_run, shared, _Parcel(task), pure=False))
            while len(running) > window:
                yield result(running.popleft())
        while running:
            yield result(running.popleft())
