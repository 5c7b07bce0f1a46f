"""This is the command of a packaged segmenter."""

import argparse
import json
import os
import re
import sys
from collections.abc import Iterator
from io import BufferedReader

from .escapes import as_line
from .public import parts, segment_many
from .questions import spans_along

_BAD_BYTE = re.compile("[\udc80-\udcff]")


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    try:
        problems = [_segment_file(file, arguments.format == "jsonl", arguments.parts) for file in arguments.files]
    except BrokenPipeError:
        os._exit(1)  # an orderly exit would try to flush again
    except OSError as error:
        parser.exit(2, f"error: {error}\n")
    if first_problem := next(filter(None, problems), None):
        parser.exit(2, f"error: {first_problem}\n")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(__package__, description="Cut each line of UTF-8 text into words.")
    parser.add_argument("files", nargs="*", default=["-"], metavar="FILE", help="the default, or -, is standard input")
    parser.add_argument("--format", choices=("pipe", "jsonl"), default="pipe", help="the default is pipe")
    parser.add_argument("--parts", action="store_true", help="after each token, also give the words inside it")
    parser.add_argument("--version", action="version", version=sys.modules[__package__].__version__)
    return parser


def _segment_file(file: str, as_json: bool, with_parts: bool) -> str:
    """Answer each line on standard output. Return a description of the first line that was not UTF-8, if any."""
    is_standard_input = file == "-"
    name = "standard input" if is_standard_input else file
    problem = ""
    lines_before = 0
    with open(sys.stdin.fileno() if is_standard_input else file, "rb", closefd=not is_standard_input) as source:
        for lines in _lines(source):
            if not lines_before:
                lines[0] = lines[0].removeprefix("\ufeff")
            problem = problem or _undecoded(name, lines, lines_before)
            lines_before += len(lines)
            answer = "".join(_written(lines, as_json, with_parts))
            sys.stdout.buffer.write(answer.encode("utf-8", "surrogateescape"))
            sys.stdout.buffer.flush()
    return problem


def _undecoded(name: str, lines: list[str], before: int) -> str:
    """Describe the first of the lines that was not UTF-8, if any."""
    for number, line in enumerate(lines, before + 1):
        if _BAD_BYTE.search(line):
            return f"{name}, line {number}: this is not UTF-8, so it was not cut as text. Save the file as UTF-8."
    return ""


def _lines(source: BufferedReader) -> Iterator[list[str]]:
    """Yield the lines that have come so far, so that a pipe is answered at once. Bytes that are not UTF-8 are kept."""
    waiting = bytearray()
    while chunk := source.read1(1 << 16):
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline:
            yield _decoded(waiting + whole)
            waiting.clear()
        waiting += rest
    if waiting:
        yield _decoded(waiting)


def _decoded(data: bytearray) -> list[str]:
    return [line.removesuffix("\r") for line in data.decode("utf-8", "surrogateescape").split("\n")]


def _written(lines: list[str], as_json: bool, with_parts: bool) -> Iterator[str]:
    for line, tokens in zip(lines, segment_many(lines), strict=True):
        inside = parts(line) if with_parts else []
        if as_json:
            row = {"tokens": tokens, "spans": spans_along(tokens)}
            written = json.dumps(row | {"parts": inside} if with_parts else row, ensure_ascii=False)
            yield _BAD_BYTE.sub(lambda byte: f"\\u{ord(byte[0]):04x}", written) + "\n"
        else:
            yield as_line([line[start:end] for start, end in inside] or tokens) + "\n"
