"""Refuses a source whose rows are not plain text, before annotators are paid to read them.

Ordinary text has a little of everything, so a sign counts only when a good share of the rows show it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rayal.errors import InputError, bad_file
from rayal.formats.text.layouts import DESCRIPTIONS, layout_of
from rayal.pool.mojibake import can_be_restored, encoding_mistaken_for_utf8, is_garbled_latin_1

_SHOWN = 60
_MOJIBAKE_SHARE = 0.1
_MOST_DISTINCT_NAMES = 0.75  # a glossary starts each row with another word

_HAN = "[\u3400-\u9fff々]"
_KANA = "[\u3041-\u30ff]"
_ZHUYIN = "[\u3105-\u312fˊˇˋ˙]"
_READING = rf"{_HAN}[(（\[](?:{_KANA}+|{_ZHUYIN}+|[a-z]*[āáǎàēéěèīíǐìōóǒòūúǔùǖǘǚǜ][a-z]*)[)）\]]"
_TIME = r"\d{1,2}:[0-5]\d(?!\d)"
_DATE = r"\d{1,4}[-/.年] ?\w{1,3}[-/.月] ?\d{1,4}"
_BEFORE_A_TIME = r"(?:[\d\s\[(/.,T年月日년월일\u200e\u202f-]|[上下]午|午[前後]|오[전후])"
_NAME = r"[^\s:：]{1,20}(?: [^\s:：]{1,20}){0,2}"
_SENDER = re.compile(
    rf"""(?!RT[ ]@)(?:
        [<\[【] ([^<>\[\]【】\n]{{1,30}}) [>\]】]
        | \d\d[.:]\d\d[ ] ([^\s\d.]{{1,20}}) [ ]  # after a time
        | ((?-x:{_NAME})) [ ]? (?:：(?![“「"]) | :(?![/\d]))  # a quotation after a wide colon is reported speech
        | (\w{{1,8}}) (?=「.*」$)  # as in a play's script
    ) \s*\S""",
    re.VERBOSE,
)


class NumberedText(NamedTuple):
    """A row's text, and its line in its file."""

    line: int
    text: str


class Finding(NamedTuple):
    """What a source's rows hold beside plain text, with a row that shows it."""

    what: str
    remedy: str
    row: NumberedText


@dataclass(frozen=True)
class Sign:
    """A pattern that plain text seldom has."""

    what: str
    remedy: str
    pattern: str
    share: float
    """More than this share of the rows must have it."""
    fewest_matches: int = 3

    def finding(self, rows: Sequence[NumberedText]) -> Finding | None:
        pattern = re.compile(self.pattern)
        marked = [row for row in rows if pattern.search(row.text)]
        match_count = sum(len(pattern.findall(row.text)) for row in marked)
        fewest_rows = min(self.fewest_matches, 2)
        if match_count < self.fewest_matches or not _are_many(marked, rows, self.share, fewest_rows):
            return None
        return Finding(self.what, self.remedy, marked[0])


SIGNS = (
    Sign(
        "a subtitle's times",
        "Keep only the lines of words",
        rf"{_TIME}(?::\d\d)?[.,]\d{{2,3}}(?: --> |,){_TIME}|^\{{\d+\}}\{{\d+\}}",
        share=0.05,
        fewest_matches=1,
    ),
    Sign(
        "the headers of a crawl or of mail",
        "Keep only the text below the headers",
        r"^(?:[A-Z][\w-]*: .*\n){0,20}"
        r"(?:(?:WARC|Content|MIME|Message|Return)-[A-Z][\w-]*: |(?:From|To|Cc): .*@|Subject: |WARC/\d)",
        share=0.01,
    ),
    Sign(
        "times, as a chat's log does",
        "Keep only the messages, without their times and senders",
        rf"^{_BEFORE_A_TIME}{{0,24}}{_TIME}(?! ?น\.)"
        rf"|^.{{0,40}}\[[^\[\]]{{0,24}}{_TIME}[^\[\]]{{0,12}}\]"
        rf"|^.{{0,40}}(?:{_DATE},?|day at) {_TIME}(?::\d\d)?(?:\s[AP]M)?\W*$"
        rf"|^\W{{0,2}}\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}},? \d\d?[:.][0-5]\d"
        rf"|^{_NAME}(?:\s{{2,}}{_TIME}(?::\d\d)?|\s+{_TIME}\s[AP]M)\s*$"
        rf"|^[A-Z][a-z]{{2}} +\d\d?(?:, \d{{4}},?)? (?:at )?{_TIME}",
        share=0.25,
    ),
    Sign(
        "markup",
        "Remove the markup",
        r"</[A-Za-z][\w:-]*>|<[A-Za-z?][\w:-]*\s+[\w:-]+=[^<>]*>|<(?:br|hr|p|li|div) ?/?>|\[/[A-Za-z]{1,8}\]"
        r"|\[\[\w[^\[\]]*\]\]|\{\{\w[^{}]*\}\}|^(==+) ?[^=\s][^=]*\1$|\'{3}\w[^']+\'{3}"
        r"|\]\((?:https?://|[!-~]+\.[a-z]{2,4}\))|^#{2,6} \w|__label__|<\|\w+\|>|\{\\\w|\\[a-z]{2,}\{|\\par\b",
        share=0.15,
    ),
    Sign(
        "keys, as a file of settings or of translations does",
        "Keep only the values",
        r"""^(?:msg(?:id|str) "|"[^"]+" ?= ?"|[A-Za-z]+(?:[._][A-Za-z0-9]+)+ ?=|\{['"]\w+['"]:)""",
        share=0.5,
    ),
    Sign(
        "escapes in place of letters",
        "Decode them",
        r"(?:\\u[0-9a-fA-F]{4}){3}|(?:\\u\d{4,5}\?){3}|(?:(?:\\x|\\'|=)[0-9a-fA-F]{2}){6}|(?:^|\s)(?:%[0-9A-F]{2}){6}",
        share=0.25,
    ),
    Sign(
        "HTML's entities",
        "Decode them, as Python's html.unescape does",
        r"&(?:[A-Za-z]{2,8}|#\d{2,7}|#[xX][0-9A-Fa-f]{2,6});",
        share=0.1,
    ),
    Sign("tags as HTML's entities", "Remove them", r"&lt;/?[A-Za-z].{0,200}?&gt;", share=0.01),
    Sign(
        "readings or an editor's notes",
        "Remove them, with their brackets",
        rf"{_HAN}《{_KANA}+》|［＃[^［］]*］|\{{{_HAN}+\|{_KANA}+\}}|\ufffa",
        share=0.05,
        fewest_matches=2,
    ),
    Sign(
        "readings",
        "Remove them, with their brackets",
        rf"{_READING}.{{0,10}}{_READING}|^(?=.{{0,80}}$).*{_READING}(?!と?は)",  # an encyclopedia's entry has は next
        share=0.25,
    ),
    Sign(
        "U+FFFD or ? in place of lost characters",
        "Export it again as UTF-8",
        r"\ufffd{3,}|^[^?A-Za-z\x80-\U0010ffff]*\?{6}[ -~]*$",
        share=0.25,
    ),
)


def check_plain_text(name: str, rows: Sequence[NumberedText], may_be_labels: bool, unit: str) -> None:
    """Refuses the file that these rows are from, if they are not plain text."""
    if finding := first_finding(rows, may_be_labels):
        raise not_plain_text(name, finding, unit)


def first_finding(rows: Sequence[NumberedText], may_be_labels: bool) -> Finding | None:
    return next(filter(None, _findings(rows, may_be_labels)), None)


def not_plain_text(name: str, finding: Finding, unit: str = "line") -> InputError:
    text = finding.row.text
    shown = text[:_SHOWN] + "…" if len(text) > _SHOWN else text
    cause = f"its rows are not plain text, since they hold {finding.what}: {shown!r}"
    remedy = f"{finding.remedy}. If the rows are right, pass --as-is to `rayal pool build`"
    return bad_file(name, cause, remedy, finding.row.line, unit)


def _findings(rows: Sequence[NumberedText], may_be_labels: bool) -> Iterator[Finding | None]:
    yield _mojibake(rows)
    for sign in SIGNS:
        yield sign.finding(rows)
    yield _senders(rows)
    if may_be_labels:
        yield _labels(rows)


def _are_many(marked: Sequence[NumberedText], rows: Sequence[NumberedText], share: float, fewest_rows: int = 2) -> bool:
    """Says whether more than a share of the rows are marked. One odd row says nothing of a file that has others."""
    return len(marked) > share * len(rows) and len(marked) >= min(fewest_rows, len(rows))


def _mojibake(rows: Sequence[NumberedText]) -> Finding | None:
    encodings = {row: encoding for row in rows if (encoding := encoding_mistaken_for_utf8(row.text))}
    if _are_many(list(encodings), rows, _MOJIBAKE_SHARE):
        [(encoding, _)] = Counter(encodings.values()).most_common(1)
        remedy = "Export it again as UTF-8"
        if all(can_be_restored(row.text, encoding) for row in encodings):
            remedy += f", or restore each text, as Python's text.encode('{encoding}').decode() does"
        return Finding(f"mojibake, from UTF-8 that was read as {encoding}", remedy, next(iter(encodings)))
    garbled = [row for row in rows if is_garbled_latin_1(row.text)]
    if _are_many(garbled, rows, _MOJIBAKE_SHARE):
        remedy = "Export it again as UTF-8, or give the original file and name its --encoding"
        return Finding("mojibake, from another encoding that was read as latin-1", remedy, garbled[0])
    return None


def _senders(rows: Sequence[NumberedText]) -> Finding | None:
    """Finds a chat, in which most rows start with a name, and a few names take turns."""
    signed = [row for row in rows if _SENDER.match(row.text)]
    if 2 * len(signed) <= len(rows):
        return None
    turns = [_SENDER.match(line) for row in signed for line in row.text.splitlines()]
    names = ["".join(turn.groups("")) for turn in turns if turn]
    if not 2 <= len(set(names)) <= _MOST_DISTINCT_NAMES * len(names):
        return None
    return Finding("the names of senders, or other headings", "Keep only the text after them", signed[0])


def _labels(rows: Sequence[NumberedText]) -> Finding | None:
    layout = layout_of(row.text for row in rows)
    if not layout or not layout.is_sure or layout.format not in ("pipe", "tagged"):
        return None
    piped = [row for row in rows if "|" in row.text or "｜" in row.text]
    if layout.format == "pipe" and not _are_many(piped, rows, share=0.25):
        return None
    remedy = "Name the column `segmented`, and turn the file into JSONL with `rayal convert`"
    if layout.format == "tagged":
        remedy = "Save the texts as lines, and turn those into JSONL with `rayal convert --label-format tagged`"
    return Finding(f"labels ({DESCRIPTIONS[layout.format]})", remedy, rows[0])
