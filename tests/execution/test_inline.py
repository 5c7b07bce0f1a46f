import os
import signal
import threading
import time

import pytest
from support import INLINE, wait_for

import rayal
from rayal.cancellation import stop_if_asked
from rayal.execution.runner import inline, running
from rayal.models.kinds import resources_of

THREADS = 3


@pytest.fixture(autouse=True)
def _three_cores(monkeypatch):
    monkeypatch.setattr("rayal.execution.inline.cores", lambda: THREADS)


def results(function, shared, items, resources=None):
    with running(INLINE) as runner:
        yield from (result for _, result in runner.map("step", function, shared, items, resources))


def meet(barrier, item):
    barrier.wait(60)
    return item


def thread_id(*_):
    return threading.get_ident()


def test_every_core_runs_a_task_at_once():
    assert list(results(meet, threading.Barrier(THREADS), range(12))) == list(range(12))


def test_tasks_wait_for_their_results_to_be_taken():
    started = []
    for taken, _ in enumerate(results(list.append, started, range(100))):
        assert len(started) <= taken + 2 * THREADS
    assert len(started) == 100


def test_a_task_runs_its_own_tasks_on_its_own_thread():
    def nested(*_):
        return {thread for _, thread in inline().map("inner", thread_id, None, range(8))} == {thread_id()}

    assert list(results(nested, None, range(4))) == [True] * 4


def test_a_custom_model_stays_on_the_callers_thread():
    assert set(results(thread_id, None, range(8), resources_of("custom:PairCounts"))) == {thread_id()}


@pytest.mark.parametrize("error", [KeyboardInterrupt, rayal.InputError])
def test_ctrl_c_or_a_failure_stops_the_tasks_that_are_running(error):
    def endless(barrier, item):
        barrier.wait(60)
        if item == 0 and error is KeyboardInterrupt:
            os.kill(os.getpid(), signal.SIGINT)
        elif item == 0:
            raise error("bad")
        for _ in range(6000):
            stop_if_asked()
            time.sleep(0.01)
        finished.append(item)

    finished = []
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(error):
        list(results(endless, threading.Barrier(THREADS), range(THREADS)))
    signal.signal(signal.SIGINT, before)
    assert not finished
    wait_for(lambda: not [thread for thread in threading.enumerate() if thread.name.startswith("rayal-task")], 30)


def test_threads_give_the_model_and_the_batch_of_one_thread(data, monkeypatch):
    def select():
        labels = {"train": data / "train.txt", "validation": data / "validation.txt"}
        batch = rayal.select(data / "pool.parquet", **labels, replicas=3, n=20, shard_mib=0.05, compute=INLINE)
        return batch.table, batch.manifest["scorer"], batch.manifest["left_out_examples"]

    threaded = select()
    monkeypatch.setattr("rayal.execution.inline.cores", lambda: 1)
    assert select() == threaded
