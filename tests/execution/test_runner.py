from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypedDict

import numpy as np
import pyarrow as pa
import pytest
from pydantic import BaseModel
from support import INLINE

import rayal
from rayal.execution.runner import running
from rayal.storage.cache import Cache


class Arm(StrEnum):
    ACTIVE = "active"


class Point(NamedTuple):
    size: int
    f1: np.float32


class Curve(BaseModel):
    arm: Arm
    sizes: tuple[int, ...] = ()


class Tally(TypedDict):
    counts: Counter


@dataclass(frozen=True)
class Outcome:
    points: list[Point]
    curve: Curve
    total: int = field(init=False, default=0)


RESULTS = {
    "named tuple": Point(1, np.float32(0.1)),
    "pydantic model": Curve(arm=Arm.ACTIVE, sizes=(1, 2)),
    "typed dict": Tally(counts=Counter({(1, "a"): 2})),
    "dataclass": Outcome([Point(2, np.float32(0.5))], Curve(arm=Arm.ACTIVE)),
    "numpy scalars": [np.float64(0.1), np.uint64(2**64 - 1), np.bool_(True), np.str_("ก")],
    "arrays": (np.arange(6).reshape(2, 3).T, np.ones(2, [("id", "<u8", (2,)), ("score", "<f4")]), np.zeros((0, 2))),
    "table": pa.table({"text": ["กิน"]}),
    "others": [b"\xff", range(1, 9, 2), frozenset({1}), float("inf")],
    "none": None,
}


def named_result(_, name):
    return RESULTS[name]


def local_class(*_):
    class Local(NamedTuple):
        size: int

    return Local(1)


def unknown_mapping(*_):
    return defaultdict(list)


def run(folder, function, item):
    with running(INLINE, Cache(str(folder))) as runner:
        [(_, result)] = runner.map("step", function, None, [item])
        return result, runner.reused["step"]


@pytest.mark.parametrize("name", RESULTS)
def test_a_second_run_reuses_a_result_with_its_types(tmp_path, name):
    assert run(tmp_path, named_result, name)[1] == 0
    result, reused = run(tmp_path, named_result, name)
    assert (repr(result), reused) == (repr(RESULTS[name]), 1)


@pytest.mark.parametrize("function", [local_class, unknown_mapping])
def test_a_result_that_could_not_be_read_back_fails_when_it_is_written(tmp_path, function):
    with pytest.raises(rayal.RayalError, match="cannot be cached"):
        run(tmp_path, function, 0)
    assert not list(tmp_path.iterdir())
