"""Random draws that depend on the seed, the round and the id, and so not on the pool's order."""

import numpy as np
from numpy.typing import NDArray

from rayal.text.id_hashes import scramble


def draws(ids: NDArray[np.uint64], seed: int, round_number: int) -> NDArray[np.float64]:
    """Draw a number in [0, 1) for each id, which is given as two words. The lowest n are a uniform sample."""
    first, second = np.random.SeedSequence([seed, round_number]).generate_state(2, np.uint64)
    mixed = scramble(scramble(ids[:, 0] ^ first) + (ids[:, 1] ^ second))
    return np.asarray((mixed >> np.uint64(11)) * 2.0**-53)
