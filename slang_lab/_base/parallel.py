"""An ordered, bounded map over this machine's threads, or over a dask cluster."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from .errors import ClusterError, InputError
from .progress import progress

Client = Any  # A `distributed.Client`. That package is an extra.
Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_WORKERS = 8  # Past this the interpreter lock, not the cores, sets the pace.
TASKS_PER_WORKER = 4
WORKER_WAIT_SECONDS = 600
QUICK_SECONDS, SLOW_RUN = 0.005, 64
TURN_SECONDS = 0.03

_TURN = threading.Lock()


def ordered_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], client: Client | None = None
) -> Generator[Result, None, None]:
    """Yield `work(task)` in the order of `tasks`, with only a few results waiting at a time.

    On threads, `work` gains only as far as it releases the interpreter lock. No thread outlives an
    error: tasks that have not begun are dropped, and the others are waited for. A `for` loop ends
    the map when its body fails, but one that is kept in a variable needs `contextlib.closing`.
    """
    waiting: deque[Any] = deque()
    with _threads(work) if client is None else _cluster(work, client) as submit:
        most = TASKS_PER_WORKER * workers(client)
        try:
            for task in tasks:
                waiting.append(submit(task))
                if len(waiting) > most:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            waiting.clear()  # A cluster goes on with any future that a traceback still holds.


def in_groups(
    items: Iterable[Task], size: Callable[[Task], int], most: int
) -> Iterator[list[Task]]:
    """Runs of items whose sizes add up to at most `most`, and each larger one by itself. Work on
    a short recording is mostly overhead, which a group shares."""
    group: list[Task] = []
    total = 0
    for item in items:
        if (total := total + (own := size(item))) > most and group:
            yield group
            group, total = [], own
        group.append(item)
    if group:
        yield group


def map_over_files(
    work: Callable[[Task], Result], tasks: Iterable[Task]
) -> Generator[Result, None, None]:
    """As `ordered_map`, for a look at each of many files.

    A quick look is all small calls to the system, and threads would spend twice its time in
    handing each other the interpreter lock. So they get only the first tasks, and those that
    follow a slow one, as on a distant drive.
    """
    left = iter(tasks)
    yield from ordered_map(work, islice(left, SLOW_RUN))
    for task in left:
        started = time.perf_counter()
        result, is_slow = work(task), time.perf_counter() - started > QUICK_SECONDS
        yield result
        if is_slow:
            yield from ordered_map(work, islice(left, SLOW_RUN))


@contextmanager
def in_turn() -> Iterator[None]:
    """For many small calls to the system, which threads make quicker one after another than at
    once. No thread waits long for its turn, so slow reading still overlaps."""
    has_turn = _TURN.acquire(timeout=TURN_SECONDS)
    try:
        yield
    finally:
        if has_turn:
            _TURN.release()


def map_with_progress(
    title: str,
    work: Callable[[Any], Result],
    tasks: Sequence[Task],
    client: Client | None = None,
    prepare: Callable[[Task], Any] = lambda task: task,
) -> list[Result]:
    """All of `ordered_map`, behind a progress bar. The caller runs `prepare` on each task just
    before its turn, so that a worker gets its own part of what only the caller can read."""
    results = []
    with progress(title, len(tasks)) as bar:
        for result in ordered_map(work, map(prepare, tasks), client):
            results.append(result)
            bar.update()
    return results


def workers(client: Client | None = None) -> int:
    """How many tasks can run at once."""
    if client is None:
        return min(cpu_count(), MOST_WORKERS)
    if not hasattr(client, "nthreads"):
        raise InputError(f"client must be a `distributed.Client`, not {client!r}.")
    return max(sum(client.nthreads().values()), 1)


@contextmanager
def _threads(work: Callable[[Task], Result]) -> Iterator[Callable[[Task], Any]]:
    # Once it has seen so large a block freed, glibc keeps a task's arrays for the next task.
    # Otherwise up to a third of the time goes in having the system clear new pages.
    np.empty(30 << 20, np.uint8)
    pool = ThreadPoolExecutor(workers())
    with threadpool_limits(1, user_api="blas"):
        try:
            yield lambda task: pool.submit(work, task)
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(work: Callable[[Task], Result], client: Client) -> Iterator[Callable[[Task], Any]]:
    workers(client)
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError
    from distributed.comm import CommClosedError

    def submit(task: Task) -> Any:
        return client.submit(_run, shared, _Sealed(task), pure=False)

    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        # As a task, it is sent once and made again if its worker dies. Scattered data is not.
        shared = client.submit(_Sealed.open, _Sealed(work), pure=False)
        yield submit
    except (KilledWorker, FutureCancelledError, CommClosedError, TimeoutError) as error:
        raise ClusterError(
            f"The cluster failed: {error} What a project had stored is kept; run it again."
        ) from error


class _Sealed:
    """Keeps dask from searching a task's lists and tuples for tasks of its own."""

    def __init__(self, content: Any) -> None:
        self._content = content

    def open(self) -> Any:
        return self._content


def _run(work: Callable[[Task], Result], task: _Sealed) -> Result:
    return work(task.open())
