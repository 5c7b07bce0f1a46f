"""A campaign's settings, which are the keys of campaign.toml."""

import re
from collections.abc import Collection, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from rayal.campaign.labels.answer import voter_of
from rayal.campaign.labels.expiry import Expiry
from rayal.formats.names import batch_formats, holds_batch
from rayal.messages.wording import either
from rayal.selection.strategies import STRATEGIES
from rayal.settings.declaration import setting
from rayal.settings.pool import PoolReading
from rayal.settings.prior import Prior
from rayal.settings.selection import Count, Selecting
from rayal.settings.training import Teaching, Training

Amount = Annotated[float, Field(ge=0, lt=1e15)]


class _BatchFormats(Collection[str]):
    """The names of the batch formats. Checking one loads no other, so `status` stays quick."""

    def __contains__(self, name: object) -> bool:
        return holds_batch(str(name))

    def __iter__(self) -> Iterator[str]:
        return iter(batch_formats())

    def __len__(self) -> int:
        return len(batch_formats())


class CampaignSettings(PoolReading, Selecting, Training, Teaching):
    """The settings of a selection, and those of the rounds, the labels and the report around it."""

    pool: str = setting(..., "The Parquet pool. It may grow or be rewritten between rounds.")
    n: int = setting(1000, "The sentences that a round grows to, for each arm.", ge=1, le=1_000_000, init=True)
    budget: Annotated[int | float, Field(gt=0, lt=1e18)] = setting(
        15_000, "What the campaign may issue in all. Raise it to carry on.", init=True, metavar="N"
    )
    budget_unit: Literal["sentences", "code_points", "hours", "money"] = setting(
        "sentences", "sentences, code_points, hours or money.", init=True
    )
    strategy: str = setting("coverage", Selecting.declaration("strategy").help, choices=STRATEGIES, init=True)
    partial: bool = setting(
        False,
        Selecting.declaration("partial").help,
        init=True,
        argument_default=None,
        flag_help="Ask about stretches of a few words. [default: if the pool's rows are long]",
    )
    control: bool = setting(
        False,
        "Buy a random batch beside each chosen one, to measure the saving.",
        init=True,
        argument_default=None,
    )
    min_returned: float = setting(
        1.0, "The share of the last batch that `rayal round` waits for before it selects the next.", ge=0, le=1
    )
    batch_format: str = setting("html", lambda: f"{either(batch_formats())}.", choices=_BatchFormats(), init=True)
    suggestions: bool = setting(True, "Show annotators the model's segmentation.", init=True)
    teach: bool = setting(True, "Learn from the pool's text too, whenever the labels have grown.", init=True)
    sample: int = setting(8_000_000, Teaching.declaration("sample").help, ge=1)
    guideline_file: str = setting("", "A plain-text file with your rules for cutting, which sheets and pages show.")
    team: list[str] = setting(
        [],
        'The annotators among whom each batch is shared out, such as ["a", "b"].',
        init=True,
        flag_help="An annotator who gets a share of each batch. May be repeated.",
        metavar="NAME",
    )
    overlap: float = setting(0.1, "With a team, the share of a batch that is given to two people.", ge=0, le=1)
    checks: int = setting(
        5, "With a team, the hidden check items that each person gets in a full round.", ge=0, le=1000
    )
    hold_hours: float = setting(
        72, "With `rayal serve`, a row held this long may pass to someone who has run out. 0 is never.", ge=0
    )
    evaluation_model: str = setting("", "The model that is measured and shipped, if it is not the one that chooses.")
    expire_after_days: int = setting(0, "Stop training on a label this old. 0 is never.", ge=0)
    expire_after_rounds: int = setting(0, "Stop training on a label after this many rounds. 0 is never.", ge=0)
    half_life_days: float = setting(0, "Halve a label's weight at each such age. 0 is never.", ge=0)
    half_life_rounds: float = setting(0, "The same, by rounds.", ge=0)
    keep_at_least: Count = setting(1000, "So many of the newest labels never expire.")
    price_per_sentence: Amount = setting(0, "What labels cost. The three prices add up; 0 is no price.", init=True)
    price_per_code_point: Amount = setting(0, init=True, flag_help="The price of each code point that is shown.")
    price_per_gap: Amount = setting(0, init=True, flag_help="The price of each gap that is asked about.")
    currency: str = setting("", "Shown beside the report's sums, such as THB.")
    target_f1: float = setting(0, "Finish when the model's test word F1 reaches this. 0 is never.", ge=0, le=1)
    value_per_f1_point: Amount = setting(
        0, "What 0.01 of word F1 is worth to you. Finish when the next batch costs more. 0 is never."
    )
    half_samples: int = setting(4, "Pairs of half-sized models behind each of the report's points.", ge=0, le=100)
    prior: Prior = setting(Prior(), "What you expect of the learning curves: see docs/paper.md.")
    prior_from: str = setting("", "An earlier campaign to take the prior from instead.")
    lease_seconds: float = setting(120.0, "How long a silent round on another machine blocks the next.", ge=1)

    @property
    def arms(self) -> tuple[Literal["active", "passive"], ...]:
        """The arms that the campaign buys labels for."""
        return ("active", "passive") if self.control else ("active",)

    @field_validator("team")
    @classmethod
    def _distinct_names(cls, team: list[str]) -> list[str]:
        voters = [voter_of(name) for name in team]
        if not all(re.fullmatch(r'[^\\/:*?"<>|\x00-\x1f]{1,50}', voter) for voter in voters):
            raise ValueError('each name goes into a file name, so it needs 1 to 50 characters and none of \\/:*?"<>|')
        if len(set(voters)) < len(voters):
            raise ValueError("two of the names are the same, but for their case")
        return team

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.value_per_f1_point and not self.price(1, 1, 1):
            raise ValueError("value_per_f1_point needs a price to be set")
        if self.budget_unit == "money" and not self.price(1, 1, 1):
            raise ValueError("A budget in money needs a price to be set, such as the price per sentence")
        return self

    @model_validator(mode="after")
    def _partial_needs_doubts(self) -> Self:
        """A campaign buys whole rows for as long as its strategy cannot choose stretches."""
        return self

    @property
    def prices(self) -> tuple[float, float, float]:
        return self.price_per_sentence, self.price_per_code_point, self.price_per_gap

    def price(self, sentences: float, code_points: float, gaps: float) -> float:
        """Return what it costs to have this much labelled."""
        return self.price_per_sentence * sentences + self.price_per_code_point * code_points + self.price_per_gap * gaps

    @property
    def evaluated(self) -> str:
        """The kind of model that is measured."""
        return self.evaluation_model or self.model

    @property
    def is_taught(self) -> bool:
        """Whether the campaign teaches itself. A student is one network, so no other model can start from it."""
        return self.teach and self.evaluated == "feedforward" and not self.mix

    @property
    def expiry(self) -> Expiry:
        """The rules by which old labels lose weight."""
        limits = (self.expire_after_days, self.expire_after_rounds, self.half_life_days, self.half_life_rounds)
        return Expiry(*limits, self.keep_at_least)

    def with_seed(self, seed: int | None) -> Self:
        """Return these settings with another random seed, if one is given."""
        return self if seed is None else self.model_copy(update={"seed": seed})

    def selecting(self, **changes: Any) -> Selecting:
        """Return only the settings of a selection, with these changes."""
        values = {name: getattr(self, name) for name in Selecting.model_fields} | changes
        return Selecting(**values | {"partial": values["partial"] and STRATEGIES[values["strategy"]].partial})

    def training(self, **changes: Any) -> Training:
        """Return only the settings of training, with these changes."""
        return Training(**{name: getattr(self, name) for name in Training.model_fields} | changes)

    def teaching(self) -> Teaching:
        """Return only the settings of learning from the pool."""
        return Teaching(**{name: getattr(self, name) for name in Teaching.model_fields})
