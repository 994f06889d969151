"""No work outlives its error."""

import threading

import pytest

from slang_lab._base import parallel
from slang_lab._base.parallel import in_groups, map_over_files, ordered_map


def test_small_items_go_together_and_a_large_one_alone():
    assert list(in_groups([9, 1, 2, 2, 1, 7, 3], int, 5)) == [[9], [1, 2, 2], [1], [7], [3]]


class Work:
    """Task 0 ends once task 1 has begun, and every other task is slow."""

    def __init__(self, fails):
        self.fails, self.begun, self.ended = fails, [], []
        self._second = threading.Event()

    def __call__(self, task):
        if task == 0:
            self._second.wait()
            if self.fails:
                raise OSError("task 0")
            return
        self.begun.append(task)
        self._second.set()
        threading.Event().wait(0.1)
        self.ended.append(task)


@pytest.mark.parametrize("in_task", [True, False], ids=["in a task", "in the loop"])
def test_an_error_waits_for_running_tasks_and_drops_the_rest(in_task, monkeypatch):
    monkeypatch.setattr(parallel, "cpu_count", lambda: 2)
    work = Work(in_task)

    def consume():
        for _ in ordered_map(work, range(100)):
            raise OSError("task 0")

    with pytest.raises(OSError, match="task 0"):
        consume()
    assert 1 in work.ended
    assert sorted(work.ended) == sorted(work.begun)
    assert len(work.begun) <= 2 * parallel.TASKS_PER_WORKER


@pytest.mark.parametrize(("quick", "in_this_thread"), [(1e9, [4, 5, 6, 7, 8, 9]), (-1, [4, 9])])
def test_threads_get_the_files_that_follow_a_slow_one(monkeypatch, quick, in_this_thread):
    monkeypatch.setattr(parallel, "QUICK_SECONDS", quick)
    monkeypatch.setattr(parallel, "SLOW_RUN", 4)
    results = list(map_over_files(lambda task: (task, threading.get_ident()), range(10)))
    assert [task for task, _ in results] == list(range(10))
    assert [task for task, thread in results if thread == threading.get_ident()] == in_this_thread
