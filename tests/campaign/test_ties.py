"""Labels and suggestions from before the ties may hold a break that no model makes now. None of them is lost."""

from dataclasses import replace

from tiny import tiny_team

from rayal.campaign.labels.updates import suggestion_for
from rayal.campaign.rounds import suggestions
from rayal.text.sentence import Sentence


def cut_before_am(sentence):
    return Sentence.from_tokens("|".join(sentence.tokens).replace("ำ", "|ำ").split("|"))


def test_an_answer_that_keeps_an_old_suggestions_break_before_sara_am_is_taken(corpus, gold, tmp_path, monkeypatch):
    corpus = replace(corpus, train=[cut_before_am(label) for label in corpus.train if "ำ" in label.text])
    with monkeypatch.context() as before_ties:
        before_ties.setattr(suggestions, "suggestion_for", lambda row, cut: suggestion_for(row, cut_before_am(cut)))
        team = tiny_team(tmp_path, corpus, {text: pipes for text, pipes in gold.items() if "ำ" in text})
        rows = team.rows()
    suggested = {row["text"]: row["suggestion"] for row in rows}
    assert any("|ำ" in pipes for pipes in suggested.values())
    assert team.deliver([row | {"segmented": "ok"} for row in rows])["accepted"] == len(rows)
    assert team.labels() == suggested
    assert not any("|ำ" in row["suggestion"] for row in team.rows())
    assert team.campaign.verify()["ok"]
