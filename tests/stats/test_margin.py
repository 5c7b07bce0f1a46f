import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rayal.stats.margin import margins
from rayal.text.packed import Packed


def margin_of(logits):
    log_margins, tokens = margins(np.array([*logits, -np.inf], np.float32), np.array([0, len(logits) + 1]))
    return log_margins[0], tokens[0]


@given(st.lists(st.floats(-30, 30, width=32).filter(lambda z: abs(z) > 1e-4), min_size=1, max_size=9))
def test_margin_equals_brute_force_over_all_labellings(logits):
    labellings = sorted(
        (math.prod(1 / (1 + math.exp(-z if cut else z)) for z, cut in zip(logits, cuts, strict=True)), sum(cuts))
        for cuts in itertools.product((0, 1), repeat=len(logits))
    )
    (second, _), (first, breaks) = labellings[-2:]
    assert margin_of(logits) == (pytest.approx(math.log(first - second), abs=1e-8), breaks + 1)


def test_a_gap_where_no_break_can_fall_is_no_decision():
    assert margin_of([1.5, -np.inf, -0.5]) == margin_of([1.5, -0.5])


def test_a_logit_of_zero_is_floored():
    assert margin_of([0.0])[0] == pytest.approx(math.log(1e-6 / 2))


def test_margin_is_finite_on_a_very_long_line(scorer):
    assert margin_of([0.5] * 100_000)[0] == pytest.approx(-100_000 * math.log1p(math.exp(-0.5)), rel=1e-4)
    packed = Packed.of(["ก" * 100_000, "กินข้าว" * 15_000])
    assert np.isfinite(margins(scorer.model.logits(packed), packed.offsets)[0]).all()
