"""Says what the columns of a table mean, whether it came as JSON, Parquet, CSV or xlsx."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NotRequired, TypedDict, cast

from rayal.errors import FileWideError, RowError
from rayal.formats.format import Record, Row, Rows
from rayal.formats.tables import rejects
from rayal.formats.tables.apostrophes import without_our_apostrophes
from rayal.formats.tables.tokens import is_missing, list_in, unread_classes, words_in
from rayal.formats.text.kytea import from_kytea, to_kytea
from rayal.formats.text.marks import Mark, joined, mark_in
from rayal.formats.text.pipe import from_pipe, from_typed, to_pipe
from rayal.io.source import check_decoded
from rayal.text.alignment import without_spacing
from rayal.text.ids import sentence_id
from rayal.text.sentence import BREAK, Sentence
from rayal.text.stretches import ID, Stretch, row_of, stretch_columns, stretch_in, usual_edge, within

_ToolReader = Callable[[int, Row], list[Record] | None]
"""Gives the records of a row that has the shape of an annotation tool's export, and None for any other row."""

UNNAMED = "column_"
_LONGEST_WORK = 3600  # seconds on one row: Label Studio's clock runs on while its tab is left open
_OUR_ID = re.compile(ID)
ANSWERS = ("segmented", "tokens", "partial")
HEADINGS = ("text", *ANSWERS)
"""A row of a sheet that has one of these is its header."""
_LABEL_COLUMNS = (*ANSWERS, "suggestion", "answer")
"""A file that has none of these columns has no place for labels."""
_MOST_COLUMNS_LISTED = 12
_STAMP = re.compile(r"\d{1,16}")
_CELLS_OF_AN_ANSWER = ("segmented", "partial")
COMMENTS = ("comment", "comments", "note", "notes", "remark", "remarks", "หมายเหตุ", "ความเห็น", "ความคิดเห็น", "备注")


def column_name(heading: object) -> str:
    """Gives a heading in lower case, with `_` for its inner spaces, which is how every reader names a column."""
    return "_".join(str(heading).replace("\ufeff", "").casefold().split())


def records(rows: Rows, read_tool_row: _ToolReader | None = None) -> Iterator[Record]:
    """Yields the records of a table's rows.

    Records are held back until some row shows that the file has a place for labels. If none does, the first record
    carries one problem for the whole file, which lists the columns that it does have.
    """
    held_back: list[Record] | None = []
    column_names: dict[str, None] = {}
    has_spans = False
    for line, row in unwrapped(rows, HEADINGS):
        row_records, has_place_for_labels = _read_row(line, row, read_tool_row)
        if held_back is None:
            yield from row_records
        elif has_place_for_labels or isinstance(row, RowError):
            yield from held_back + row_records
            held_back = None
        else:
            held_back += row_records
            has_spans = has_spans or _holds_spans(list(row.values()))
            if len(column_names) <= _MOST_COLUMNS_LISTED:
                column_names |= dict.fromkeys(row)
    if held_back:
        problem = _unread_spans() if has_spans else no_label_column(list(column_names))
        yield replace(held_back[0], problem=problem)
        yield from held_back[1:]


def _read_row(line: int, row: Row | RowError, read_tool_row: _ToolReader | None) -> tuple[list[Record], bool]:
    """Gives a row's records, and whether it has a place for labels. A bad row counts as having one."""
    if isinstance(row, RowError):
        return [bad_record(line, row, row)], True
    try:
        tool_records = read_tool_row(line, row) if read_tool_row else None
        row_records = tool_records or [record(line, row)]
        if "tokens" in row and row_records[0].labels:
            _check_no_numbered_tags(row, row_records[0].labels)
    except RowError as problem:
        return [bad_record(line, row, problem)], True
    return row_records, bool(tool_records) or not row.keys().isdisjoint(_LABEL_COLUMNS)


def _check_no_numbered_tags(row: Row, labels: Sentence) -> None:
    if tag_column := unread_classes(row, labels.tokens):
        cause = f"every token is one character, and `{tag_column}` holds numbers, which may mark the words"
        raise RowError(cause, "If they do, replace them with the tags B, M, E and S. If not, remove that column")


def unwrapped(rows: Rows, wanted: Collection[str]) -> Rows:
    """Yields the rows. An object that only wraps a list of rows, as in `{"data": [...]}`, gives the rows inside it."""
    for line, row in rows:
        is_plain_row = isinstance(row, RowError) or not row.keys().isdisjoint(wanted)
        inner_rows = None if is_plain_row else _wrapped_rows(cast(Row, row), wanted)
        if inner_rows is None:
            yield line, row
            continue
        for inner_row in inner_rows:
            yield line, {column_name(key): value for key, value in inner_row.items()}


def _wrapped_rows(wrapper: Row, wanted: Collection[str]) -> list[Row] | None:
    """Gives the object's only list of rows that have a wanted column. Spans have a `text` too, but are not rows."""
    lists = [value for value in wrapper.values() if isinstance(value, list) and value]
    lists_of_objects = [items for items in lists if all(isinstance(item, dict) for item in items)]
    tables = [items for items in lists_of_objects if not items[0].keys().isdisjoint(wanted)]
    if len(tables) != 1:
        return None
    are_spans = not tables[0][0].keys().isdisjoint(("start", "start_offset"))
    return None if are_spans else tables[0]


def no_label_column(column_names: Sequence[str]) -> RowError:
    """Gives the problem of a file that has these columns, of which none is for labels."""
    cause = "none of its rows is labelled, since it has no column named `segmented`, `tokens` or `partial`"
    if column_names:
        cause += ". Its columns are " + ", ".join(f"`{name[:30]}`" for name in column_names[:_MOST_COLUMNS_LISTED])
    if len(column_names) > _MOST_COLUMNS_LISTED:
        cause += ", and more"
    remedy = "Name the column `tokens` if it holds lists of words, or `segmented` if it holds pipe text"
    return FileWideError(cause, remedy)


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
        line,
        id=texts.get("id", "").strip() or None,
        annotator=texts.get("annotator"),
        problem=problem,
        comment=joined(*comments_in(row)),
        typed=texts.get("segmented"),
        issue=texts.get("issue"),
    )


def record(line: int, row: Row) -> Record:
    """Gives the record of one row, or raises RowError."""
    row = without_our_apostrophes(row)
    if row.keys() >= rejects.COLUMNS:
        return _record_of_reject(line, row)
    return _record(line, row)


def _record_of_reject(line: int, row: Row) -> Record:
    """Reads a row of a rejects file that has come back.

    A new `segmented` or `partial` cell is the answer. Otherwise the `answer` cell is, but only if someone has changed
    it, or if the row was merely held for the lead.
    """
    answer = cell(row, "answer") or ""
    rejected_from = cell(row, "file")
    if any((cell(row, name) or "").strip() for name in _CELLS_OF_AN_ANSWER):
        return replace(_record(line, row), mends=rejected_from)

    answered = _record(line, {**row, "segmented": answer, "answer": None})
    answered = replace(answered, mends=rejected_from)
    fingerprint = cell(row, "fingerprint")
    reason = cell(row, "reason")
    if reason and reason.startswith(rejects.HELD):
        return replace(answered, was_held=True)
    if not answer.strip() or rejects.is_unmended(answer, reason, fingerprint):
        return replace(answered, labels=None, mark=None, problem=rejects.UnmendedError())
    may_be_the_suggestion = not fingerprint and reason in rejects.ABOUT_THE_TEXT
    return replace(answered, prefilled=may_be_the_suggestion)


def _record(line: int, row: Row) -> Record:
    text = cell(row, "text")
    typed = cell(row, "segmented")
    typed_suggestion = cell(row, "suggestion")
    mark = _mark(row, typed) if typed else None
    answers, lists_words = _answers_in(row, None if mark else typed)
    identity = (cell(row, "id") or "").strip() or None
    suggestion = from_pipe(typed_suggestion) if typed_suggestion else None

    stretch = None
    if text:
        _check_text_survived(text, identity)
        if not answers and not mark:
            _check_no_stray_answer(row, text)
        stretch = stretch_of(row, text)
    if text and stretch:  # labels that are not for the stretch are left as they are: they may be for the whole text
        edge = _unmarked_edge(row, text, stretch, identity)
        answers = {within(text, stretch, answer, edge) or answer for answer in answers}
        if suggestion:
            suggestion = within(text, stretch, suggestion, edge) or suggestion
    if len(answers) > 1:
        raise RowError("its `segmented`, `tokens` and `partial` columns disagree", "Keep only one of them")

    answered_at = _number(row.get("answered_at"))
    return Record(
        line,
        text=text,
        labels=next((answer for answer in answers if answer.text), None),
        id=identity,
        suggestion=suggestion,
        mark=mark.kind if mark else None,
        annotator=cell(row, "annotator"),
        domain=cell(row, "domain"),
        comment=joined(mark.comment if mark else None, *comments_in(row)),
        typed=typed,
        seconds=seconds_in(row.get("seconds")),
        stretch=stretch,
        answered_at=int(answered_at) if answered_at else None,
        replaces=_timestamps_in(row.get("replaces")),
        issue=_string_or_none(row.get("issue")),
        was=_string_or_none(row.get("was")),
        lists_words=lists_words,
    )


def _answers_in(row: Row, typed: str | None) -> tuple[set[Sentence], bool]:
    """Gives the distinct labels in the row's answer columns, and whether one of them was a list of words."""
    answers = set()
    if typed and not typed.isspace():
        answers.add(_segmented(row, typed))
    if partial := cell(row, "partial"):
        answers.add(from_kytea(partial))
    words = words_in(row)
    if words:
        answers.add(Sentence.from_tokens(map(check_decoded, words)))
    return answers, bool(words)


def _check_text_survived(text: str, identity: str | None) -> None:
    """Refuses a row that was saved in an encoding without its letters, which its id shows."""
    if "???" not in text or not identity or not _OUR_ID.fullmatch(identity):
        return
    if row_of(identity) != sentence_id(text):
        raise RowError("its text has turned into question marks", "Save the sheet again as xlsx, or as CSV UTF-8")


def _unmarked_edge(row: Row, text: str, stretch: Stretch, identity: str | None) -> int:
    """Gives what the row's answer says of the gaps at the edges of its stretch, where it does not mark them."""
    was_shown_alone = not identity and row.get("in_context") == stretch_columns(text, stretch)["in_context"]
    return BREAK if was_shown_alone else usual_edge(identity)


def _timestamps_in(value: object) -> tuple[int, ...] | None:
    if value is None:
        return None
    return tuple(map(int, _STAMP.findall(str(value))))


def _string_or_none(value: object) -> str | None:
    """Reads a column that rayal writes. A corpus may have one of the same name, which can hold anything."""
    if not isinstance(value, str):
        return None
    return value.strip() or None


def _segmented(row: Row, typed: str) -> Sentence:
    """Reads a `segmented` cell, which holds pipe text, or a list of words that a program has put in its place."""
    labels = from_typed(typed, cell(row, "stretch") or cell(row, "text"))
    if not typed.lstrip().startswith(("[", "array(")):
        return labels
    letters = without_spacing(labels.text)
    if any(letters == without_spacing(cell(row, name) or "") for name in ("text", "stretch")):
        return labels  # the sentence itself starts with a bracket
    words = list_in(typed) or []
    if len(words) > 1 and all(isinstance(word, str) for word in words):
        return Sentence.from_tokens(map(check_decoded, words))
    return labels


def seconds_in(value: object) -> float | None:
    """Gives a recorded time. One that cannot be right is left out, since it should not cost the row its label."""
    seconds = _number(value)
    if seconds is None or seconds >= _LONGEST_WORK:
        return None
    return round(seconds, 2)


def _number(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 <= number < 2**53 else None


def _mark(row: Row, typed: str) -> Mark | None:
    """Gives the `ok` or `skip` that a `segmented` cell spells, if it does.

    A word such as `โอเค` can also be a whole sentence. It is read as one if it is the row's own text. In a row that
    does not say what was asked, only the literal `ok` and `skip` are marks.
    """
    mark = mark_in(typed)
    if mark is None:
        return None
    identity = cell(row, "id") or ""
    asked_texts = [cell(row, "text"), cell(row, "stretch")]
    if suggestion := cell(row, "suggestion"):
        asked_texts.append(from_pipe(suggestion).text)
    spells_its_text = any(text and without_spacing(text) == without_spacing(typed) for text in asked_texts)
    if spells_its_text or identity.endswith(sentence_id(typed)):
        return None
    says_what_was_asked = any(asked_texts) or _OUR_ID.search(identity)
    is_literal = typed.strip().casefold() == mark.kind
    return mark if says_what_was_asked or is_literal else None


def comments_in(row: Row) -> list[str]:
    """Gives what the row's comment columns hold. doccano has a list there, of strings or of objects."""
    values = (row[name] for name in COMMENTS if name in row)
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    comments = (item.get("comment") if isinstance(item, dict) else item for item in items)
    return [str(comment) for comment in comments if not is_missing(comment)]


def _check_no_stray_answer(row: Row, text: str) -> None:
    """Refuses a row whose answer is in another column, since it would otherwise pass for unanswered."""
    asked_letters = {without_spacing(text), without_spacing(cell(row, "stretch") or text)}
    for name, value in row.items():
        if not isinstance(value, str):
            continue
        if name == "words" and '"start"' in value:
            raise RowError("this is Label Studio's CSV export", "Export as JSON")
        if name in ("text", "suggestion", "stretch") or name.startswith("pool_") or value == text:
            continue
        is_pipe_text = "|" in value and without_spacing(from_pipe(value).text) in asked_letters
        is_mark = name.startswith(UNNAMED) and mark_in(value) is not None
        if is_mark or is_pipe_text:
            raise RowError(f"the answer is in the wrong column, `{name}`", "Move it to `segmented`")


def stretch_of(row: Row, text: str) -> Stretch | None:
    """Gives the stretch of `text` that the row asks about, by its columns or else by its id."""
    typed_start = cell(row, "stretch_start")
    typed_end = cell(row, "stretch_end")
    if typed_start is None and typed_end is None:
        return _stretch_by_id(row, text)
    with suppress(TypeError, ValueError, OverflowError):
        start = int(float(typed_start or ""))
        end = int(float(typed_end or ""))
        if 0 <= start < end <= len(text):
            shown = cell(row, "stretch") or text[start:end]
            if without_spacing(shown) == without_spacing(text[start:end]):
                return start, end
    raise RowError("its stretch is not where `stretch_start` and `stretch_end` say", "Change only `segmented`")


def _stretch_by_id(row: Row, text: str) -> Stretch | None:
    identity = (cell(row, "id") or "").strip().lower()
    stretch = stretch_in(identity)
    if stretch is None:
        return None
    start, end = stretch
    is_of_this_text = start < end <= len(text) and row_of(identity) == sentence_id(text)
    return stretch if is_of_this_text else None


def cell(row: Row, name: str) -> str | None:
    """Gives a cell as a string, or None if it is empty or the row has no such column."""
    value = row.get(name)
    if is_missing(value) or value == "":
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
            would_be_misread = pipes.strip().casefold() in ("", "ok", "skip")
            row["segmented"] = f"{pipes}|" if would_be_misread else pipes
        rows.append(row)
    for row, label in zip(rows, was, strict=False):
        row["was"] = label
    return rows


def headings(rows: Iterable[Row]) -> list[str]:
    """Lists the columns that any of the rows has, in order."""
    return list(dict.fromkeys(name for row in rows for name in row)) or ["id", "text", "segmented"]
