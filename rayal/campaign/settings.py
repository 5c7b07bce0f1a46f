"""campaign.toml. Each field's description is its comment in the file."""

import difflib
import json
import re
import textwrap
import tomllib
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from rayal.errors import bad_file
from rayal.settings import Count, Selecting, Training, first_problem

FILE = "campaign.toml"


class CampaignSettings(Selecting, Training):
    pool: str = Field(description="The Parquet pool. It may grow or be rewritten between rounds.")
    text_column: str = "text"
    domain_column: str = Field("", description='"" means the column named domain, or the only partition.')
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
    lease_seconds: Annotated[float, Field(ge=1)] = Field(
        120.0, description="How long a silent round on another machine blocks the next."
    )

    @property
    def arms(self) -> tuple[Literal["active", "passive"], ...]:
        return ("active", "passive") if self.control else ("active",)

    def selecting(self, **changes: Any) -> Selecting:
        return Selecting(**{name: getattr(self, name) for name in Selecting.model_fields} | changes)


_FIRST = ("pool", "text_column", "domain_column", "n", "budget", "budget_unit", "control", "min_returned")


def to_toml(settings: CampaignSettings) -> str:
    lines = ["# rayal reads this file at every round, and records what it said.", ""]
    values = settings.model_dump()
    for name in dict.fromkeys([*_FIRST, *values]):
        comment = CampaignSettings.model_fields[name].description or ""
        lines += [*(f"# {line}" for line in textwrap.wrap(comment, 100)), f"{name} = {_toml(values[name])}", ""]
    return "\n".join(lines)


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
