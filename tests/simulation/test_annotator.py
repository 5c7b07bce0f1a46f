import numpy as np
import pytest

from rayal.simulation.annotator import SimulatedAnnotator, with_slips
from rayal.text.sentence import Sentence

GOLD = Sentence.from_tokens(["ab", "cd", "ef"])


def row(suggestion, stretch=None):
    return {"text": GOLD.text, "suggestion": suggestion, "stretch": stretch, "issued": True, "arms": ["active"]}


def test_corrections_are_the_gaps_that_were_suggested_wrongly():
    annotator = SimulatedAnnotator(slips=0, seed=0)
    [answer] = annotator.answer([row("10010")], {GOLD.text: GOLD})
    assert answer["tokens"] == GOLD.tokens
    assert annotator.work == {"items": 1, "sentences": 1, "code_points": 6, "gaps": 5, "corrections": 2}


def test_a_row_with_no_suggestion_counts_as_cut_at_its_spaces():
    annotator = SimulatedAnnotator(slips=0, seed=0)
    gold = Sentence.from_tokens(["ab", "c", " ", "d"])
    annotator.answer([row(None) | {"text": gold.text}], {gold.text: gold})
    assert annotator.work["corrections"] == 1


def test_wrong_suggestions_are_left_standing_at_the_stated_rate():
    gold = Sentence.from_tokens(["a" * 20_000])
    asked = row("1" * len(gold.gaps)) | {"text": gold.text}
    [answer] = SimulatedAnnotator(0, seed=0, overlooks=0.2).answer([asked], {gold.text: gold})
    assert len(answer["tokens"]) == pytest.approx(4000, rel=0.1)


def test_slips_come_at_the_stated_rate():
    slipped = with_slips(Sentence.from_tokens(["a" * 20_000]), 0.05, seed=0)
    assert np.mean(list(slipped.gaps)) == pytest.approx(0.05, rel=0.1)


def test_no_slip_parts_a_mark_from_its_letter():
    slipped = with_slips(Sentence.from_tokens(["ดี" * 200]), 0.5, seed=0)
    assert {token[0] for token in slipped.tokens} == {"ด"}
    assert len(slipped.tokens) > 50


def test_a_rows_slips_do_not_depend_on_what_was_answered_before():
    early = SimulatedAnnotator(0.5, seed=3)
    late = SimulatedAnnotator(0.5, seed=3)
    late.answer([row("0") | {"text": "xy"}], {"xy": Sentence("xy", b"\0")})
    answers = [annotator.answer([row("01010")], {GOLD.text: GOLD})[0]["tokens"] for annotator in (early, late)]
    assert answers[0] == answers[1] != GOLD.tokens
