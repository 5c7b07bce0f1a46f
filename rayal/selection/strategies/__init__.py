"""The strategies that rank a pool's sentences. Each is one file in this folder and one line of `STRATEGIES`.

The line declares what the strategy needs, so that settings can be checked without importing the strategy, or numpy.
"""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class StrategySpec:
    """Where a strategy is defined, what it needs and what it can do."""

    place: str
    """The strategy's class, as `module:attribute`. It is imported only when a selection runs."""
    _: KW_ONLY
    model: bool = True
    """Whether it ranks by a trained model."""
    counts: bool = False
    """Whether it needs the counts of the pool's contexts, which cost one more pass over the pool."""
    guards: bool = True
    """Whether the guards apply. They would bias a sample that is meant to be uniform."""
    partial: bool = False
    """Whether it can choose a stretch of each sentence, for `--partial`."""
    length_penalty: bool = False
    """Whether its scores of whole sentences depend on `--length-penalty`."""


STRATEGIES = {
    "margin": StrategySpec("rayal.selection.strategies.margin:ByMargin", partial=True, length_penalty=True),
    "coverage": StrategySpec("rayal.selection.strategies.coverage:ByCoverage", counts=True, partial=True),
    "random": StrategySpec("rayal.selection.strategies.random:AtRandom", model=False, guards=False),
}
