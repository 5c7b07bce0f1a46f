import pytest

from rayal.formats.format import Record
from rayal.formats.text.pipe import from_pipe
from rayal.formats.text.raw_text import raw_records

GOOD, WORD, LONG = "กิน|ข้าว", "กินข้าว", "วันนี้อากาศดีมาก" * 3


@pytest.mark.parametrize(
    ("lines", "suspects"),
    [
        pytest.param([WORD], [], id="one word alone"),
        pytest.param([GOOD, WORD], [], id="half have no break"),
        pytest.param([WORD, GOOD, WORD], [1, 3], id="most have no break"),
        pytest.param([LONG] + [GOOD] * 9, [], id="a tenth are too long"),
        pytest.param([LONG, WORD] + [GOOD] * 7, [1], id="more are too long"),
        pytest.param([GOOD, f"{LONG}|{LONG}"], [2], id="too few breaks"),
    ],
)
def test_answers_are_suspect_only_when_their_kind_is_common(lines, suspects):
    answers = [(Record(number), from_pipe(line)) for number, line in enumerate(lines, 1)]
    assert [record.line for record in raw_records(answers)] == suspects
