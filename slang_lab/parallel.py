"""An ordered, bounded map over threads. The heavy work releases the GIL."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

Client = Any  # A `distributed.Client`. That package is an extra.
Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_WORKERS = 8  # Past this the interpreter lock, not the cores, sets the pace.


def ordered_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], client: Client | None = None
) -> Generator[Result, None, None]:
    """Yield `work(task)` in the order of `tasks`, with only a few results waiting at a time."""
    workers = min(cpu_count(), MOST_WORKERS)
    waiting: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        with threadpool_limits(1, user_api="blas"):
            for task in tasks:
                waiting.append(pool.submit(work, task))
                if len(waiting) > 4 * workers:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
