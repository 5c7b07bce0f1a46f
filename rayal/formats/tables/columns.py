"""Says what the columns of a table mean, whether it came as JSON, Parquet, CSV or xlsx."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NotRequired, TypedDict

from rayal.errors import FileWideError, RowError
from rayal.formats.format import Record, Row, Rows
from rayal.formats.tables import rejects
from rayal.formats.tables.apostrophes import without_our_apostrophes
from rayal.formats.tables.tokens import list_in, unread_classes, words_in
from rayal.formats.text.kytea import from_kytea, to_kytea
from rayal.formats.text.marks import Mark, joined, mark_in
from rayal.formats.text.pipe import from_pipe, from_typed, to_pipe
from rayal.io.source import check_decoded
from rayal.text.alignment import without_spacing
from rayal.text.ids import sentence_id
from rayal.text.sentence import BREAK, Sentence
from rayal.text.stretches import ID, Stretch, row_of, stretch_columns, stretch_in, usual_edge, within

_Tool = Callable[[int, Row], list[Record] | None]

UNNAMED = "column_"
_LONGEST_WORK = 3600  # seconds on one row: Label Studio's clock runs on while its tab is left open
_OUR_ID = re.compile(ID)
ANSWERS = ("segmented", "tokens", "partial")
HEADINGS = ("text", *ANSWERS)
"""A row of a sheet that has one of these is its header."""
_ASKS = (*ANSWERS, "suggestion", "answer")
_LISTED = 12
_STAMP = re.compile(r"\d{1,16}")
COMMENTS = ("comment", "comments", "note", "notes", "remark", "remarks", "หมายเหตุ", "ความเห็น", "ความคิดเห็น", "备注")


def column_name(heading: object) -> str:
    return "_".join(str(heading).replace("\ufeff", "").casefold().split())


def records(rows: Rows, tool: _Tool | None = None) -> Iterator[Record]:
    """`tool` gives the records of a row that is in the shape of an annotation tool's export, and None for any other."""
    held: list[Record] | None = []  # until a row shows that the file has a place for labels
    found: dict[str, None] = {}
    has_spans = False
    for line, row in unwrapped(rows, HEADINGS):
        own = None
        try:
            if isinstance(row, RowError):
                raise row
            made = (own := tool(line, row) if tool else None) or [record(line, row)]
            if "tokens" in row and made[0].labels and (classes := unread_classes(row, made[0].labels.tokens)):
                cause = f"every token is one character, and `{classes}` holds numbers, which may mark the words"
                raise RowError(
                    cause, "If they do, replace them with the tags B, M, E and S. If not, remove that column"
                )
        except RowError as problem:
            made = own = [bad_record(line, row, problem)]
        if held is not None and not own and not isinstance(row, RowError) and row.keys().isdisjoint(_ASKS):
            held += made
            has_spans = has_spans or _holds_spans(list(row.values()))
            found |= dict.fromkeys(row) if len(found) <= _LISTED else {}
            continue
        yield from [*(held or []), *made]
        held = None
    if held:
        yield replace(held[0], problem=_unread_spans() if has_spans else no_label_column(list(found)))
        yield from held[1:]


def unwrapped(rows: Rows, wanted: Collection[str]) -> Rows:
    """Yields the rows. An object that only holds a list of rows, as under `data`, gives those."""
    for line, row in rows:
        if isinstance(row, RowError) or not row.keys().isdisjoint(wanted):
            yield line, row
            continue
        lists = [value for value in row.values() if isinstance(value, list) and value]
        inner = [one for one in lists if all(isinstance(item, dict) for item in one) and {*one[0]} & {*wanted}]
        if len(inner) == 1 and not {"start", "start_offset"} & {*inner[0][0]}:
            yield from ((line, {column_name(key): value for key, value in item.items()}) for item in inner[0])
        else:
            yield line, row


def no_label_column(found: Sequence[str]) -> RowError:
    listed = ", ".join(f"`{name[:30]}`" for name in found[:_LISTED]) + ", and more" * (len(found) > _LISTED)
    cause = "none of its rows is labelled, since it has no column named `segmented`, `tokens` or `partial`"
    remedy = "Name the column `tokens` if it holds lists of words, or `segmented` if it holds pipe text"
    return FileWideError(f"{cause}. Its columns are {listed}" if found else cause, remedy)


def _holds_spans(value: object) -> bool:
    if isinstance(value, dict):
        return value.keys() >= {"start", "end"} or any(map(_holds_spans, value.values()))
    return isinstance(value, list) and any(map(_holds_spans, value))


def _unread_spans() -> RowError:
    cause = "its labels are spans, in a layout that rayal does not read"
    return FileWideError(cause, 'Write each row as {"text": ..., "label": [[start, end, "word"], ...]}')


def bad_record(line: int, row: Row | RowError, problem: RowError) -> Record:
    """Gives the record of a bad row, with as much of the row as it takes to find and mend it."""
    if isinstance(row, RowError):
        return Record(line, problem=problem)
    texts = {name: value for name, value in row.items() if isinstance(value, str) and value}
    return Record(
        line, id=texts.get("id", "").strip() or None, annotator=texts.get("annotator"), problem=problem,
        comment=joined(*comments_in(row)), typed=texts.get("segmented"), issue=texts.get("issue"),
    )  # fmt: skip


def record(line: int, row: Row) -> Record:
    row = without_our_apostrophes(row)
    if not row.keys() >= rejects.COLUMNS:
        return _record(line, row)
    answer, mends = cell(row, "answer") or "", cell(row, "file")
    if any((cell(row, name) or "").strip() for name in ("segmented", "partial")):
        return replace(_record(line, row), mends=mends)
    found, written = _record(line, {**row, "segmented": answer, "answer": None}), cell(row, "fingerprint")
    if (cell(row, "reason") or "").startswith(rejects.HELD):
        return replace(found, mends=mends, was_held=True)
    if not answer.strip() or rejects.is_unmended(answer, cell(row, "reason"), written):
        return replace(found, labels=None, mark=None, mends=mends, problem=rejects.UnmendedError())
    return replace(found, mends=mends, prefilled=not written and cell(row, "reason") in rejects.ABOUT_THE_TEXT)


def _record(line: int, row: Row) -> Record:
    text, segmented, suggestion, partial = (cell(row, name) for name in ("text", "segmented", "suggestion", "partial"))
    answers, mark = set(), _mark(row, segmented) if segmented else None
    if segmented and not mark and not segmented.isspace():
        answers.add(_segmented(row, segmented))
    if partial:
        answers.add(from_kytea(partial))
    if tokens := words_in(row):
        answers.add(Sentence.from_tokens(map(check_decoded, tokens)))
    identity = (cell(row, "id") or "").strip() or None
    if text and "???" in text and _OUR_ID.fullmatch(identity or "") and row_of(identity or "") != sentence_id(text):
        raise RowError("its text has turned into question marks", "Save the sheet again as xlsx, or as CSV UTF-8")
    if text and not answers and not mark:
        _check_no_stray_answer(row, text)
    proposed = from_pipe(suggestion) if suggestion else None
    stretch = stretch_of(row, text) if text else None
    if text and stretch:  # labels that are not for the stretch are left as they are: they may be for the whole text
        stood_alone = not identity and row.get("in_context") == stretch_columns(text, stretch)["in_context"]
        edge = BREAK if stood_alone else usual_edge(identity)
        answers = {within(text, stretch, answer, edge) or answer for answer in answers}
        proposed = proposed and (within(text, stretch, proposed, edge) or proposed)
    if len(answers) > 1:
        raise RowError("its `segmented`, `tokens` and `partial` columns disagree", "Keep only one of them")
    return Record(
        line,
        text,
        next((answer for answer in answers if answer.text), None),
        identity,
        proposed,
        mark.kind if mark else None,
        cell(row, "annotator"),
        cell(row, "domain"),
        joined(mark.comment if mark else None, *comments_in(row)),
        segmented,
        seconds=seconds_in(row.get("seconds")),
        stretch=stretch,
        answered_at=int(when) if (when := _number(row.get("answered_at"))) else None,
        replaces=None if row.get("replaces") is None else tuple(map(int, _STAMP.findall(str(row["replaces"])))),
        issue=_text(row.get("issue")),
        was=_text(row.get("was")),
        lists_words=bool(tokens),
    )


def _text(value: object) -> str | None:
    """A corpus may have a column of the same name, which can hold anything."""
    return value.strip() or None if isinstance(value, str) else None


def _segmented(row: Row, typed: str) -> Sentence:
    """Reads pipe text, or a list of words that a program has put in its place."""
    labels = from_typed(typed, cell(row, "stretch") or cell(row, "text"))
    if not typed.lstrip().startswith(("[", "array(")) or any(
        without_spacing(labels.text) == without_spacing(cell(row, name) or "") for name in ("text", "stretch")
    ):
        return labels
    words = list_in(typed)
    is_list = words and len(words) > 1 and all(isinstance(word, str) for word in words)
    return Sentence.from_tokens(map(check_decoded, words)) if words and is_list else labels


def seconds_in(value: object) -> float | None:
    """Gives a recorded time. One that cannot be right is left out, since it should not cost the row its label."""
    return round(seconds, 2) if (seconds := _number(value)) is not None and seconds < _LONGEST_WORK else None


def _number(value: object) -> float | None:
    with suppress(ValueError):
        return number if 0 <= (number := float(str(value))) < 2**53 else None
    return None


def _mark(row: Row, typed: str) -> Mark | None:
    """Words such as `โอเค` can be a sentence, and are one if the row says so or has no other."""
    if (mark := mark_in(typed)) is None:
        return None
    identity, texts = cell(row, "id"), [cell(row, name) for name in ("text", "stretch")]
    texts += [from_pipe(suggestion).text] if (suggestion := cell(row, "suggestion")) else []
    is_text = any(text and without_spacing(text) == without_spacing(typed) for text in texts)
    if is_text or (identity or "").endswith(sentence_id(typed)):
        return None
    return mark if any(texts) or _OUR_ID.search(identity or "") or typed.strip().casefold() == mark.kind else None


def comments_in(row: Row) -> list[str]:
    """Gives what the row's comment columns hold. doccano has a list there, of strings or of objects."""
    values = (row[name] for name in COMMENTS if name in row)
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    said = (item.get("comment") if isinstance(item, dict) else item for item in items)
    return [str(one) for one in said if one is not None and one == one]


def _check_no_stray_answer(row: Row, text: str) -> None:
    asked = {without_spacing(one) for one in (text, cell(row, "stretch") or text)}
    for name, value in row.items():
        if name == "words" and isinstance(value, str) and '"start"' in value:
            raise RowError("this is Label Studio's CSV export", "Export as JSON")
        if isinstance(value, str) and name not in ("text", "suggestion", "stretch") and value != text:
            is_pipe_text = "|" in value and without_spacing(from_pipe(value).text) in asked
            is_mark = name.startswith(UNNAMED) and mark_in(value) is not None
            if is_mark or (is_pipe_text and not name.startswith("pool_")):
                raise RowError(f"the answer is in the wrong column, `{name}`", "Move it to `segmented`")


def stretch_of(row: Row, text: str) -> Stretch | None:
    """Gives the place where a batch for partial annotation says that the row's question lies."""
    start, end = cell(row, "stretch_start"), cell(row, "stretch_end")
    if start is None and end is None:
        named = stretch_in(identity := (cell(row, "id") or "").strip().lower())
        return named if named and named[0] < named[1] <= len(text) and row_of(identity) == sentence_id(text) else None
    with suppress(TypeError, ValueError, OverflowError):
        first, last = int(float(start or "")), int(float(end or ""))
        if 0 <= first < last <= len(text) and without_spacing(
            cell(row, "stretch") or text[first:last]
        ) == without_spacing(text[first:last]):
            return first, last
    raise RowError("its stretch is not where `stretch_start` and `stretch_end` say", "Change only `segmented`")


def cell(row: Row, name: str) -> str | None:
    value = row.get(name)
    if value is None or value == "" or value != value:  # NaN is how data frames save an empty cell
        return None
    if isinstance(value, bytes):
        value = value.decode("utf-8", "rayal-mark")
    if isinstance(value, list | dict):
        raise RowError(f"`{name}` is not text", "Make it a string (a list of words belongs in `tokens`)")
    return check_decoded(str(value))


class LabelRow(TypedDict):
    """A labelled sentence as a row of a table. It has exactly one of the three optional columns."""

    id: str
    text: str
    partial: NotRequired[str]
    tokens: NotRequired[list[str]]
    segmented: NotRequired[str]
    was: NotRequired[str]


def label_rows(sentences: Iterable[Sentence], lists: bool, was: Sequence[str] = ()) -> list[LabelRow]:
    """Turns labelled sentences into rows. `lists` says whether the format can hold a list."""
    rows = []
    for sentence in sentences:
        row: LabelRow = {"id": sentence_id(sentence.text), "text": sentence.text}
        if sentence.is_partial:
            row["partial"] = to_kytea(sentence)
        elif lists:
            row["tokens"] = sentence.tokens
        else:
            pipes = to_pipe(sentence)
            row["segmented"] = f"{pipes}|" if pipes.strip().casefold() in ("", "ok", "skip") else pipes
        rows.append(row)
    for row, label in zip(rows, was, strict=False):
        row["was"] = label
    return rows


def headings(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row)) or ["id", "text", "segmented"]
