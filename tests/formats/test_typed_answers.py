import io
import json

import pytest
from hypothesis import given
from support import sentences

from rayal.formats.labelled import answer_of
from rayal.formats.reader import ReadOptions, read_file
from rayal.formats.text.pipe import from_pipe, to_typed
from rayal.text.alignment import realign
from rayal.text.sentence import UNKNOWN


def read(name, content):
    data = content if isinstance(content, str) else json.dumps(content)
    [(_, records)] = read_file(name, io.BytesIO(data.encode()), ReadOptions())
    return records


@pytest.mark.parametrize(
    ("typed", "mark", "comment"),
    [
        *((typed, "ok", None) for typed in ("ok.", " OK! ", "โอเค", "โอเคค่ะ", "ＯＫ", "✓")),
        ("ข้าม", "skip", None),
        ("Skip - not Thai", "skip", "not Thai"),
        *((typed, None, None) for typed in ("ok?", "ok, but the end is wrong", "ข้ามถนน", "ข้าม |ถนน", "skipper")),
    ],
)
def test_marks(typed, mark, comment):
    [row] = read("a.jsonl", {"text": "ฝนตก", "suggestion": "ฝน|ตก", "segmented": typed})
    [line] = read("a.txt", f"{typed}\tฝน|ตก")
    assert (row.mark, row.comment) == (mark, comment)
    assert (line.mark == "skip", line.labels == from_pipe("ฝน|ตก")) == (mark == "skip", mark == "ok")


@pytest.mark.parametrize("word", ["โอเค", "ข้าม", "ok.", "skip it"])
def test_a_sentence_that_reads_like_a_mark_is_a_label(word):
    for row in ({"text": word, "segmented": word}, {"segmented": word}):
        assert answer_of(read("a.jsonl", row)[0]).tokens == [word]


@pytest.mark.parametrize(
    ("text", "typed", "meant"),
    [
        *(("abc", typed, "a?b|c") for typed in ("a?b|c", "a|?b|c", "a?|b|c", "a|？|b|c", "a ? b|c", "a??b|c")),
        ("a b", "a?| |b", "a? |b"),
        ("ab?", "a?b|?", "a?b|?"),
        ("a?b", "a|??|b", "a???b"),
        ("ab", "a|b?", None),
        ("a?b", "a|b", None),
        ("ab", "??", None),
    ],
)
def test_an_added_question_mark_is_an_unknown_gap(text, typed, meant):
    labels = realign(from_pipe(typed), text)
    assert (labels and to_typed(labels)) == meant


@given(sentences(partial=True))
def test_unsure_gaps_never_become_known(sentence):
    if labels := realign(from_pipe(to_typed(sentence)), sentence.text):
        assert all(read in (gap, UNKNOWN) for gap, read in zip(sentence.gaps, labels.gaps, strict=True))


def test_comments_are_kept():
    [row] = read("a.csv", "text,segmented,หมายเหตุ\nฝนตก,ฝน|ตก,a name?\n")
    [task] = read("a.jsonl", {"text": "ab", "label": [[0, 2, "w"]], "annotator": "a", "Comments": ["OK.", "odd"]})
    assert (row.comment, task.comment, task.prefilled, task.annotator) == ("a name?", "odd", False, "a")


@pytest.mark.parametrize(("accounts", "signed"), [([7], ["a"]), ([7, 8], ["7", "8"])])
def test_a_task_s_annotator_signs_only_a_lone_annotation(accounts, signed):
    done = [{"completed_by": by, "result": [{"value": {"start": 0, "end": 2}}]} for by in accounts]
    records = read("a.json", [{"data": {"text": "ab", "annotator": "a"}, "annotations": done}])
    assert [record.annotator for record in records] == signed
