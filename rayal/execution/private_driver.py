"""The program that starts the private Ray, and runs on it what `PrivateExecutor` asks for."""

import logging
import pickle
import sys
import traceback
from collections.abc import Generator
from multiprocessing.connection import Connection

import psutil
import ray

from rayal.errors import RayalError, brief
from rayal.execution.executor import Compute, Needs
from rayal.execution.inline import cores
from rayal.execution.on_ray import RayExecutor, open_and_run
from rayal.execution.pickled import Pickled
from rayal.execution.private_ray import end_with_parent
from rayal.execution.tasks import run_tasks
from rayal.execution.waits import News

_LARGEST_STORE = 2 << 30


def start_ray(cpus: int | None) -> int:
    """Start Ray, and return its number of workers. Call this only in a `private_process`."""
    cpus = cpus or cores()  # Ray's own count ignores CPU affinity
    try:
        ray.init(
            "local",
            num_cpus=cpus,
            include_dashboard=False,
            object_store_memory=min(_LARGEST_STORE, psutil.virtual_memory().total // 8),
            log_to_driver=False,
            logging_level=logging.ERROR,
        )
    except Exception as error:
        raise RayalError(f"Ray did not start ({brief(error)}). --inline runs without it.") from error
    return cpus


class Driver:
    """Its methods are the requests. Several maps may be under way at once, each under its own number."""

    def __init__(self, cpus: int | None) -> None:
        self._maps: dict[int, Generator[News[Pickled]]] = {}
        self._cpus = start_ray(cpus)
        self._executor = RayExecutor(Compute())

    def cpus(self) -> int:
        return self._cpus

    def check(self, resources: Needs) -> None:
        self._executor.check(resources)

    def begin(self, number: int, name: str, shared: Pickled, items: list[Pickled], resources: Needs) -> None:
        self.check(resources)
        self._maps[number] = run_tasks(open_and_run, shared, items, resources, name)

    def next_news(self, number: int) -> News[Pickled] | None:
        return next(self._maps[number], None)

    def end(self, number: int) -> None:
        self._maps.pop(number).close()


def serve(connection: Connection) -> None:
    """Start Ray with the number of workers that is sent first, then answer requests until the connection closes."""
    driver, failure = None, None
    try:
        driver = Driver(connection.recv())
    except RayalError as error:
        failure = error
    while True:
        method, arguments = connection.recv()
        try:
            reply = failure or getattr(driver, method)(*arguments)
        except RayalError as error:
            if error.__cause__:  # pickling drops the cause, which holds the task's own traceback
                error.add_note("".join(traceback.format_exception(error.__cause__)))
            reply = error
        connection.send_bytes(pickle.dumps(reply, protocol=5))


if __name__ == "__main__":
    end_with_parent()
    parent = Connection(int(sys.argv[1]))  # it closes only after a crash's traceback, whose last line is reported
    serve(parent)
