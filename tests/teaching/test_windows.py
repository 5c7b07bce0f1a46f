import numpy as np
import pytest

from rayal.teaching.windows import MARGIN, WIDTH, batches
from rayal.text.packed import Packed


@pytest.mark.parametrize("random", [None, np.random.default_rng(0)])
def test_each_code_point_is_answered_for_once_with_its_context(random):
    texts = Packed.of(["x" * length for length in (0, 1, 2, 191, 192, 193, 256, 257, 0, 384, 385, 5000, 3)])
    rows = np.repeat(np.arange(len(texts)), texts.lengths)
    owned = []
    for windows in batches(texts, 700, random):
        assert windows.places.shape[1] <= WIDTH
        for places, is_owned in zip(windows.places, windows.owned, strict=True):
            [row] = set(rows[places])
            answered = places[is_owned]
            assert places[0] == max(answered[0] - MARGIN, texts.offsets[row])
            assert places[-1] == min(answered[-1] + MARGIN, texts.offsets[row + 1] - 1)
            owned += answered.tolist()
    assert sorted(owned) == list(range(len(texts.codes)))
