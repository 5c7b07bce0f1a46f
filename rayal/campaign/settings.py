"""campaign.toml. Each field's description is its comment in the file."""

import difflib
import json
import re
import textwrap
import tomllib
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from rayal.campaign.labels.expiry import Expiry
from rayal.errors import bad_file
from rayal.formats.names import batch_formats, holds_batch
from rayal.settings import Count, Prior, Selecting, Training, first_problem

Amount = Annotated[float, Field(ge=0, lt=1e15)]
FILE = "campaign.toml"


class CampaignSettings(Selecting, Training):
    pool: str = Field(description="The Parquet pool. It may grow or be rewritten between rounds.")
    text_column: str = Field("text", description="The column that holds the sentences.")
    domain_column: str = Field("", description='"" means the column named domain, or the only partition.')
    skip_corrupt: bool = Field(False, description="Leave out damaged files of the pool, and do not stop.")
    budget: Count = Field(15_000, description="What each arm may draw in all. Raise it to carry on.")
    budget_unit: Literal["sentences", "code_points"] = Field("sentences", description="sentences or code_points.")
    control: bool = Field(True, description="Buy a random batch beside each active one, to measure the saving.")
    min_returned: Annotated[float, Field(ge=0, le=1)] = Field(
        1.0, description="The share of the last batch that must be answered before the next is selected."
    )
    batch_format: Literal["jsonl", "parquet", "csv", "tsv", "xlsx", "pipe", "label-studio", "doccano"] = Field(
        "jsonl", description="jsonl, parquet, csv, tsv, xlsx, pipe, label-studio or doccano."
    )
    suggestions: bool = Field(
        True, description="Show annotators a segmentation. With a control arm, its model has seen only the seed."
    )
    evaluation_model: str = Field("", description='The model on which the arms are compared. "" follows `model`.')
    expire_after_days: int = Field(0, ge=0, description="Stop training on a label this old. 0 is never.")
    expire_after_rounds: int = Field(
        0, ge=0, description="Stop training on a label after this many rounds. 0 is never."
    )
    half_life_days: float = Field(0, ge=0, description="Halve a label's weight at each such age. 0 is never.")
    half_life_rounds: float = Field(0, ge=0, description="The same, by rounds.")
    keep_at_least: Count = Field(1000, description="So many of the newest labels never expire.")
    price_per_sentence: Amount = Field(0, description="What labels cost. The three prices add up; 0 is no price.")
    price_per_code_point: Amount = 0
    price_per_gap: Amount = 0
    currency: str = Field("", description="Shown beside the report's sums, such as THB.")
    target_f1: float = Field(
        0, ge=0, le=1, description="Finish when the active arm's test word F1 reaches this. 0 is never."
    )
    value_per_f1_point: Amount = Field(
        0, description="What 0.01 of word F1 is worth to you. Finish when the next batch costs more. 0 is never."
    )
    half_samples: int = Field(
        4, ge=0, le=100, description="Pairs of half-sized models behind each of the report's points."
    )
    prior: Prior = Field(Prior(), description="What you expect of the learning curves: see docs/report.md.")
    prior_from: str = Field("", description="An earlier campaign to take the prior from instead.")
    lease_seconds: Annotated[float, Field(ge=1)] = Field(
        120.0, description="How long a silent round on another machine blocks the next."
    )

    @property
    def arms(self) -> tuple[Literal["active", "passive"], ...]:
        return ("active", "passive") if self.control else ("active",)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.value_per_f1_point and not self.price(1, 1, 1):
            raise ValueError("value_per_f1_point needs a price to be set")
        if self.partial and not holds_batch(self.batch_format, partial=True):
            raise ValueError(f"Partial annotation needs one of these batch formats: {', '.join(batch_formats(True))}")
        return self

    def price(self, sentences: float, code_points: float, gaps: float) -> float:
        return self.price_per_sentence * sentences + self.price_per_code_point * code_points + self.price_per_gap * gaps

    @property
    def evaluated(self) -> str:
        return self.evaluation_model or self.model

    @property
    def expiry(self) -> Expiry:
        limits = (self.expire_after_days, self.expire_after_rounds, self.half_life_days, self.half_life_rounds)
        return Expiry(*limits, self.keep_at_least)

    def budget_left(self, tally: dict[str, Any], arm: str) -> int:
        return max(self.budget - int(tally["arms"][arm][self.budget_unit]), 0)

    def with_seed(self, seed: int | None) -> Self:
        return self if seed is None else self.model_copy(update={"seed": seed})

    def selecting(self, **changes: Any) -> Selecting:
        return Selecting(**{name: getattr(self, name) for name in Selecting.model_fields} | changes)


_FIRST = ("pool", "text_column", "domain_column", "n", "budget", "budget_unit", "control", "min_returned")


def to_toml(settings: CampaignSettings) -> str:
    lines = ["# rayal reads this file at every round, and records what it said."]
    values = settings.model_dump()
    for name in dict.fromkeys([*_FIRST, *values]):
        comment = CampaignSettings.model_fields[name].description or ""
        lines += [""] * bool(comment) + [f"# {line}" for line in textwrap.wrap(comment, 100)]
        lines.append(f"{name} = {_toml(values[name])}")
    return "\n".join(lines) + "\n"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def from_toml(data: bytes, name: str) -> CampaignSettings:
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        values = tomllib.loads(text := "\n".join(re.split("\r\n?|\n", text)))
        return CampaignSettings(**values)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise bad_file(name, f"this is not TOML ({error})", "Correct it, and save it as UTF-8") from None
    except ValidationError as error:
        path, cause = first_problem(error)
        if not path:
            raise bad_file(name, cause, "Correct it") from None
        key = path[0]
        line = next(
            (n for n, row in enumerate(text.split("\n"), 1) if re.match(rf"[\s\[]*{re.escape(key)}\b", row)), None
        )
        if key not in CampaignSettings.model_fields:
            near = difflib.get_close_matches(key, CampaignSettings.model_fields, 1)
            raise bad_file(
                name, f"{key!r} is not a setting", f"Write {near[0]!r}" if near else "Remove it", line
            ) from None
        if key not in values:
            raise bad_file(name, f"{key!r} is missing", "Add it") from None
        raise bad_file(name, f"{key} cannot be {values[key]!r}: {cause}", "Correct it", line) from None
