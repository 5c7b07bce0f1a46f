"""Writes and reads campaign.toml. Each setting's help is its comment in the file."""

import difflib
import re
import textwrap
import tomllib
import unicodedata
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from rayal.campaign.settings import CampaignSettings
from rayal.errors import InputError, bad_file
from rayal.settings.declaration import first_problem

FILE = "campaign.toml"
_FIRST = ("pool", "text_column", "domain_column", "n", "budget", "budget_unit", "strategy", "control", "min_returned")


def to_toml(settings: CampaignSettings) -> str:
    """Return the file's text, with each setting on one line, below its comment."""
    import tomlkit  # only writing needs it, and `status` must start quickly

    def on_one_line(value: Any) -> Any:
        if isinstance(value, dict):
            table = tomlkit.inline_table()
            table.update({key: on_one_line(item) for key, item in value.items()})
            return table
        if isinstance(value, list):
            array = tomlkit.array()
            array.extend(map(on_one_line, value))
            return array
        return value

    document, values = tomlkit.document(), settings.model_dump(exclude={"per_arm"})
    document.add(tomlkit.comment("rayal reads this file at every round, and records what it said."))
    for name in dict.fromkeys([*_FIRST, *values]):
        if comment := settings.declaration(name).comment:
            document.add(tomlkit.nl())
        for line in textwrap.wrap(comment, 100):
            document.add(tomlkit.comment(line))
        document.add(name, on_one_line(values[name]))
    return document.as_string()


def from_toml(data: bytes, name: str, defaults: Mapping[str, Any] = {}) -> CampaignSettings:
    """Read the file's bytes, with these values for the keys that it lacks. An error names the file and the line."""
    try:
        text = _text_of(data)
        values = tomllib.loads(text)
        return CampaignSettings(**{**defaults, **values})
    except tomllib.TOMLDecodeError as error:
        raise _not_toml(name, text, error) from None
    except UnicodeDecodeError as error:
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


def with_value(data: bytes, key: str, value: float) -> bytes:
    """Return the file's bytes with one setting changed, and its comments and other lines as they were."""
    import tomlkit

    document = tomlkit.parse(_text_of(data))
    document[key] = value
    return document.as_string().encode()


def _text_of(data: bytes) -> str:
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    return "\n".join(re.split("\r\n?|\n", text))


def _not_toml(name: str, text: str, error: tomllib.TOMLDecodeError) -> InputError:
    """Text that was pasted from a page or a chat brings marks that are hard to see, so the one at fault is named."""
    cause, remedy = f"this is not TOML ({error})", "Correct it"
    if place := re.search(r"line (\d+), column (\d+)", str(error)):
        rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :]
        if rest.startswith("```"):
            remedy = "Remove the lines that start with ```"
        elif rest and not rest[0].isascii() and not rest[0].isalnum():
            remedy = f"Retype the {unicodedata.name(rest[0], 'character').lower()} there as a plain one"
    return bad_file(name, cause, remedy)
