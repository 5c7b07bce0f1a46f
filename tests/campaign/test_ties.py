"""Labels and suggestions from before the ties may hold a break that no model makes now. None of them is lost."""

from tiny import tiny_team


def test_an_answer_with_a_break_before_sara_am_is_kept_as_it_was_given(corpus, gold, tmp_path):
    gold = {text: pipes.replace("ำ", "|ำ") for text, pipes in gold.items() if "ำ" in text}
    team = tiny_team(tmp_path, corpus, gold)
    rows = team.rows()
    assert team.deliver(team.answered(rows))["accepted"] == len(rows)
    assert set(team.labels().values()) == {gold[row["text"]] for row in rows}
    assert all("|ำ" not in row["suggestion"] for row in team.rows())
    assert team.campaign.verify()["ok"]
