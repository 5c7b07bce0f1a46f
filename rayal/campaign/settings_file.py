"""Writes and reads campaign.toml. Each setting's help is its comment in the file."""

import difflib
import re
import textwrap
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, cast

from pydantic import ValidationError

from rayal.campaign.settings import CampaignSettings
from rayal.errors import InputError, bad_file
from rayal.settings.declaration import first_problem

if TYPE_CHECKING:
    from tomlkit.items import Item

Values = Mapping[str, Any]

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

    values = settings.model_dump()
    document = tomlkit.document()
    document.add(tomlkit.comment("rayal reads this file at every round, and records what it said."))
    for name in dict.fromkeys([*_FIRST, *values]):
        if comment := settings.declaration(name).comment:
            document.add(tomlkit.nl())
        for line in textwrap.wrap(comment, 100):
            document.add(tomlkit.comment(line))
        document.add(name, on_one_line(values[name]))
    return document.as_string()


def from_toml(data: bytes, name: str, converted: Callable[[Values], Values] = dict) -> CampaignSettings:
    """Read the file's bytes. An error names the file and the line.

    `converted` turns the values that the file states into today's settings.
    """
    try:
        text = _text_of(data)
        values = tomllib.loads(text)
        return CampaignSettings(**converted(values))
    except tomllib.TOMLDecodeError as error:
        raise _not_toml(name, text, error) from None
    except UnicodeDecodeError as error:
        raise bad_file(name, f"this is not TOML ({error})", "Correct it, and save it as UTF-8") from None
    except ValidationError as error:
        raise _bad_setting(name, text, values, error) from None


def _bad_setting(name: str, text: str, values: Values, error: ValidationError) -> InputError:
    path, cause = first_problem(error)
    if not path:
        return bad_file(name, cause, "Correct it")
    key = path[0]
    line = _line_of(key, text)
    if key not in CampaignSettings.model_fields:
        near = difflib.get_close_matches(key, CampaignSettings.model_fields, 1)
        return bad_file(name, f"{key!r} is not a setting", f"Write {near[0]!r}" if near else "Remove it", line)
    if key not in values:
        return bad_file(name, f"{key!r} is missing", "Add it")
    return bad_file(name, f"{key} cannot be {values[key]!r}: {cause}", "Correct it", line)


def _line_of(key: str, text: str) -> int | None:
    """Return the number of the line that sets the key, or that opens its table."""
    starts_with_key = re.compile(rf"[\s\[]*{re.escape(key)}\b")
    return next((number for number, line in enumerate(text.split("\n"), 1) if starts_with_key.match(line)), None)


def with_value(data: bytes, key: str, value: float, comment: str = "") -> bytes:
    """Return the file's bytes with one setting changed, and its other lines as they were."""
    import tomlkit

    document = tomlkit.parse(_text_of(data))
    document[key] = value
    if comment:
        cast("Item", document.item(key)).comment(comment)
    return document.as_string().encode()


def _text_of(data: bytes) -> str:
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    return "\n".join(re.split("\r\n?|\n", text))


def _not_toml(name: str, text: str, error: tomllib.TOMLDecodeError) -> InputError:
    """Text that was pasted from a page or a chat brings marks that are hard to see, so the one at fault is named."""
    cause, remedy = f"this is not TOML ({error})", "Correct it"
    if place := re.search(r"line (\d+), column (\d+)", str(error)):
        line = text.split("\n")[int(place[1]) - 1]
        rest = line[int(place[2]) - 1 :]
        if rest.startswith("```"):
            remedy = "Remove the lines that start with ```"
        elif rest and not rest[0].isascii() and not rest[0].isalnum():
            remedy = f"Retype the {unicodedata.name(rest[0], 'character').lower()} there as a plain one"
    return bad_file(name, cause, remedy)
