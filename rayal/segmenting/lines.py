"""Writes many segmented texts as pipe text or JSONL, in kernels that other threads can run beside.

Each helper writes into `out` at `size`, the number of bytes so far, and returns the new size.
"""

import numpy as np
from numpy.typing import NDArray

from rayal.compiled import inner, kernel
from rayal.runtime.escapes import NOT_IN_A_LINE, with_tags_escaped, with_wide_pipes_escaped
from rayal.text.packed import Packed

Bytes = NDArray[np.uint8]

_HEX = tuple(b"0123456789abcdef")
_TEXT, _TOKENS, _SPANS, _LOGITS, _END, _NULL, _NEXT_TOKEN = map(
    tuple, (b'{"text": ', b', "tokens": [', b'], "spans": [', b'], "logits": [', b"]}\n", b"null", b'", "')
)
_PIPE, _BACKSLASH, _QUOTE, _LINE_FEED, _COMMA, _SPACE, _MINUS, _POINT, _ZERO, _U, _OPEN, _CLOSE = b'|\\"\n, -.0u[]'
_SPELT_OUT = tuple(map(ord, NOT_IN_A_LINE))
_BYTE_ORDER_MARK = 0xFEFF
_FRACTION_BITS = 60
_LARGEST = 1e15


def pipe_lines(texts: Packed, breaks: NDArray[np.bool_]) -> bytes:
    """Gives what `to_pipe` does for each text, and a line end. One inside a text is spelt as in a file of labels."""
    out = np.empty(7 * len(breaks) + len(texts) + 1, np.uint8)
    lines = out[: _pipe_lines(texts.codes, texts.offsets, breaks, out)].tobytes()
    if "｜".encode() in lines:
        lines = "\n".join(map(with_wide_pipes_escaped, lines.decode().split("\n"))).encode()
    return with_tags_escaped(lines.decode()).encode() if b"<" in lines else lines


def json_lines(
    texts: Packed, breaks: NDArray[np.bool_], logits: NDArray[np.float32], is_bad: NDArray[np.bool_]
) -> bytes:
    """Gives each text's `text`, `tokens`, `spans` and `logits`. A bad text must be empty, and is written as null."""
    out = np.empty(80 * (len(breaks) + len(texts)), np.uint8)  # what is never written takes no memory
    return out[: _json_lines(texts.codes, texts.offsets, breaks, logits, is_bad, out)].tobytes()


@inner
def _byte(out: Bytes, size: int, value: int) -> int:
    out[np.uint64(size)] = value
    return size + 1


@inner
def _literal(out: Bytes, size: int, values: tuple[int, ...]) -> int:
    for value in values:
        size = _byte(out, size, value)
    return size


@inner
def _utf8(out: Bytes, size: int, code: int) -> int:
    if code < 0x80:
        return _byte(out, size, code)
    if code < 0x800:
        size = _byte(out, size, 0xC0 | code >> 6)
    else:
        if code < 0x10000:
            size = _byte(out, size, 0xE0 | code >> 12)
        else:
            size = _byte(out, _byte(out, size, 0xF0 | code >> 18), 0x80 | code >> 12 & 0x3F)
        size = _byte(out, size, 0x80 | code >> 6 & 0x3F)
    return _byte(out, size, 0x80 | code & 0x3F)


@inner
def _spelt_out(out: Bytes, size: int, code: int) -> int:
    size = _byte(out, _byte(out, size, _BACKSLASH), _U)
    for shift in range(12, -1, -4):
        size = _byte(out, size, _HEX[code >> shift & 15])
    return size


@inner
def _pipe_lines(codes: NDArray[np.uint32], offsets: NDArray[np.int64], breaks: NDArray[np.bool_], out: Bytes) -> int:
    size = 0
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            code = int(codes[at])
            if not _SPACE <= code < _BYTE_ORDER_MARK and code in _SPELT_OUT:
                size = _spelt_out(out, size, code)
            else:
                if (code == _PIPE) | (code == _BACKSLASH):
                    size = _byte(out, size, _BACKSLASH)
                size = _utf8(out, size, code)
            out[np.uint64(size)] = _PIPE  # it is kept only at a break, which no processor could predict
            size += breaks[at]
        size = _byte(out, size, _LINE_FEED)
    return size


@kernel
def _string(out: Bytes, size: int, text: NDArray[np.uint32], breaks: NDArray[np.bool_]) -> int:
    """Write the text as JSON strings, with a new one after each break. No reader will find a line end in them."""
    size = _byte(out, size, _QUOTE)
    for at in range(len(text)):
        code = int(text[at])
        if (code < _SPACE) | (code == 0x85) | (code | 1 == 0x2029):
            size = _spelt_out(out, size, code)
        else:
            if (code == _QUOTE) | (code == _BACKSLASH):
                size = _byte(out, size, _BACKSLASH)
            size = _utf8(out, size, code)
        if at < len(breaks) and breaks[at]:
            size = _literal(out, size, _NEXT_TOKEN)
    return _byte(out, size, _QUOTE)


@inner
def _integer(out: Bytes, size: int, value: int) -> int:
    end, bound = size + 1, 10
    while value >= bound:
        end, bound = end + 1, bound * 10
    for at in range(end - 1, size - 1, -1):
        _byte(out, at, _ZERO + value % 10)
        value //= 10
    return end


@inner
def _logit(out: Bytes, size: int, logit: np.float32) -> int:
    """Eighteen digits of the exact expansion read back as the very number that `Segmenter.logits` gives."""
    if not abs(logit) < np.inf:
        return _literal(out, size, _NULL)
    if logit < 0:
        size = _byte(out, size, _MINUS)
    value = min(abs(np.float64(logit)), _LARGEST)
    whole = int(value)
    size = _byte(out, _integer(out, size, whole), _POINT)
    fraction = np.uint64((value - whole) * 2.0**_FRACTION_BITS)
    digits = int(whole > 0)  # zeros before the first other digit do not count
    while True:
        fraction *= np.uint64(10)
        digit = np.int64(fraction >> np.uint64(_FRACTION_BITS))
        fraction &= np.uint64((1 << _FRACTION_BITS) - 1)
        size = _byte(out, size, _ZERO + digit)  # type: ignore[arg-type]
        digits += (digits > 0) | (digit > 0)  # type: ignore[assignment]
        if fraction == 0 or digits == 18:
            return size


@inner
def _comma(out: Bytes, size: int) -> int:
    return _byte(out, _byte(out, size, _COMMA), _SPACE)


@kernel
def _json_lines(
    codes: NDArray[np.uint32], offsets: NDArray[np.int64], breaks: NDArray[np.bool_], logits: NDArray[np.float32],
    is_bad: NDArray[np.bool_], out: Bytes,
) -> int:  # fmt: skip
    size = 0
    for row in range(len(is_bad)):
        first, last = offsets[row], offsets[row + 1]
        text, cuts = codes[first:last], breaks[first:last]
        size = _literal(out, size, _TEXT)
        size = _literal(out, size, _NULL) if is_bad[row] else _string(out, size, text, cuts[:0])
        size = _literal(out, size, _TOKENS)
        if len(text):
            size = _string(out, size, text, cuts)
        size = _literal(out, size, _SPANS)
        start = 0
        for at in range(len(text)):
            if cuts[at] or at + 1 == len(text):
                size = _byte(out, _comma(out, size) if start else size, _OPEN)
                size = _comma(out, _integer(out, size, start))
                size = _byte(out, _integer(out, size, at + 1), _CLOSE)
                start = at + 1
        size = _literal(out, size, _LOGITS)
        for at in range(first, last - 1):
            size = _logit(out, _comma(out, size) if at > first else size, logits[at])
        size = _literal(out, size, _END)
    return size
