"""Writes a batch as the offline page, and reads such a page back as rows that nobody has answered."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Final

from rayal.errors import RowError, bad_file
from rayal.formats.format import CannotCarryError, Format, Record, Row
from rayal.formats.tables import columns
from rayal.formats.text import pipe
from rayal.formats.tools.page import markup
from rayal.formats.tools.page.items import VERSION, Item, OtherAnswer, PageData, Question, build_items, from_gap_marks
from rayal.io.source import Source
from rayal.text.sentence import Sentence
from rayal.text.stretches import Stretch, within

if TYPE_CHECKING:
    import pyarrow as pa

_SHOWN = ("id", "text", "suggestion", "stretch_start", "stretch_end", "answers", "their_comments", "unsettled")
_CARRIED: Final = ("annotator", "issue", "was", "source")
"""No other column is read, so that no rank, score, domain or arm can reach the page."""
_TYPED_GAPS = {"": "0", "|": "1", "?": "?"}
_TYPED_EDGES = {"": "1", "~": "0", "?": "?"}


def page_data(table: pa.Table) -> PageData:
    """Turns a batch into what its page shows. Ids are hashes, so their order hides the order of the scores.

    The lead's rows keep their order.
    """
    rows = table.select([name for name in (*_SHOWN, *_CARRIED) if name in table.column_names]).to_pylist()
    items = build_items(map(_question, rows))
    is_disputes = "unsettled" in table.column_names
    for item, row in zip(items, rows, strict=True):
        item["id"] = row.get("id") or item["id"]
        for name in _CARRIED:
            if row.get(name) and (is_disputes or name != "source"):
                item[name] = row[name]
        if is_disputes:
            item["answers"] = _other_answers(row)
        if is_disputes and not row.get("source"):
            item["suggestion"] = _unsettled(row)
    if not is_disputes:
        items.sort(key=lambda item: (item["id"], item.get("annotator", "")))
    people = {item.get("annotator") for item in items}
    briefing = {name.decode(): value.decode(errors="replace") for name, value in (table.schema.metadata or {}).items()}
    data = PageData(
        version=VERSION,
        key=_key(items, briefing.get("commit")),
        person=people.pop() if len(people) == 1 else None,
        lead=is_disputes,
        guideline=briefing.get("guideline") or None,
        items=items,
    )
    if "campaign" in briefing:
        data["shared_key"] = briefing["campaign"]
    return data


def _key(items: Sequence[Item], commit: str | None) -> str:
    """Gives the key under which a browser keeps the page's work.

    The same rows get another key at a later commit, since the lead may have undone their rulings by then.
    """
    return hashlib.sha256((json.dumps(items) + (commit or "")).encode()).hexdigest()[:16]


def _question(row: Row) -> Question:
    text = row["text"]
    stretch = columns.stretch_of(row, text)
    suggestion = pipe.from_pipe(row["suggestion"]) if row.get("suggestion") else None
    if suggestion and stretch:
        suggestion = within(text, stretch, suggestion) or suggestion
    return Question(text, suggestion, stretch)


def _other_answers(row: Row) -> list[OtherAnswer]:
    """Reads a table of disputes, where each answer is `name: ` and the asked text as `pipe.to_typed` writes it."""
    lines = re.finditer(f"^(.*?): {_typed_pattern(row)}$", row["answers"], re.MULTILINE)
    answers = [(line[1], _gap_marks_of(row, line.groups()[1:])) for line in lines]
    names = "|".join(re.escape(name) for name, _ in answers)
    _, *names_and_comments = re.split(f"(?:^|\n)({names}): ", row["their_comments"])
    comments = dict(zip(names_and_comments[::2], names_and_comments[1::2], strict=True))
    return [OtherAnswer(name=name, gaps=gaps, comment=comments.get(name)) for name, gaps in answers]


def _unsettled(row: Row) -> str | None:
    """Gives a dispute's gaps as the votes leave them, with `?` where they settle nothing."""
    typed = re.fullmatch(_typed_pattern(row), row["unsettled"])
    return _gap_marks_of(row, typed.groups()) if typed else None


def _asked(row: Row) -> Stretch:
    return columns.stretch_of(row, row["text"]) or (0, len(row["text"]))


def _typed_pattern(row: Row) -> str:
    """Gives a pattern for any cut of the asked text, with a group for each edge and each gap."""
    asked_text = row["text"][slice(*_asked(row))]
    letters = (("\\\\?" if letter in "|\\<" else "") + re.escape(letter) for letter in asked_text)
    return f"([~?]?){'([|?]?)'.join(letters)}([~?]?)"


def _gap_marks_of(row: Row, signs: Sequence[str]) -> str:
    """Turns the groups of `_typed_pattern` into a mark for each gap of the whole text."""
    start, end = _asked(row)
    before, *inside, after = signs
    asked = _TYPED_EDGES[before] + "".join(_TYPED_GAPS[sign] for sign in inside) + _TYPED_EDGES[after]
    padded = "?" * start + asked + "?" * (len(row["text"]) - end)
    return padded[1:-1]


def read(source: Source) -> list[Record]:
    """Gives the page's rows. The first carries the problem that a page, unlike the file it saves, has no answers."""
    with suppress(TypeError, LookupError, ValueError):
        if data := markup.data_of(source.text()):
            return list(_records(source.name, data))
    raise bad_file(source.name, "this is not a batch that rayal wrote, or it is damaged", "Leave it out")


def _records(name: str, data: PageData) -> Iterator[Record]:
    if data["version"] > VERSION:
        raise bad_file(name, "a newer rayal wrote this page", "Upgrade rayal")
    remedy = "Open it in the browser where the work was done, press Save, and send the file that it gives"
    problem = RowError("this is the page itself, which holds no answers", remedy)
    for number, item in enumerate(data["items"], 1):
        yield Record(
            number,
            item["text"],
            id=item["id"],
            suggestion=_suggestion(item),
            annotator=item.get("annotator"),
            issue=item.get("issue"),
            stretch=(item["stretch"][0], item["stretch"][1]) if item["stretch"] else None,
            problem=problem if number == 1 else None,
        )


def _suggestion(item: Item) -> Sentence | None:
    return None if item["suggestion"] is None else from_gap_marks(item["text"], item["suggestion"])


def _refuse_labels(sentences: Sequence[Sentence]) -> bytes:
    raise CannotCarryError("a page is for annotating a batch, and holds no labels")


FORMAT = Format(
    extensions=(".html",),
    read=read,
    write_labels=_refuse_labels,
    write_batch=lambda table: markup.render(page_data(table)).encode(),
    pool_rows=pipe.FORMAT.pool_rows,  # a pool's source of any unknown kind is read as lines, and so is a web page
    unit="row",
)
