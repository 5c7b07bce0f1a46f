import json

import pytest
from support import jsonl, write_jsonl

from rayal.campaign.intake.row_matcher import Matcher, labels_in
from rayal.campaign.labels import updates
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.team.disputes import write_disputes
from rayal.formats.label_files import read_records
from rayal.formats.reader import ReadOptions
from rayal.formats.text.pipe import from_pipe, to_typed
from rayal.text.ids import sentence_id

NAMES = ["d.csv", "d.xlsx", "d.parquet", "d.jsonl", "d.txt", "d.doccano.jsonl", "d.json"]


def confirm(path):
    if path.suffix == ".txt":
        path.write_bytes(path.read_bytes().removeprefix(b"?\t"))
    elif path.suffix == ".json":
        path.write_text(
            json.dumps([task | {"annotations": task["predictions"]} for task in json.loads(path.read_bytes())])
        )
    elif path.suffix == ".jsonl":
        confirmation = {"Comments": ["ok"]} if "doccano" in path.name else {"segmented": "ok"}
        write_jsonl(path, [row | confirmation for row in jsonl(path)])


@pytest.mark.parametrize("name", NAMES)
def test_a_stretch_is_shown_and_ruled_alone(tmp_path, name):
    ledger = Ledger()
    text = "abcdef"
    path = tmp_path / name
    row = {"text": text, "domain": None, "arms": ["active"], "issued": True, "suggestion": "?10??", "stretch": (1, 4)}
    updates.add_round(ledger, 1, [row])
    votes = {"a": "?11??", "b": "?10??"}
    updates.add_answers(ledger, [{"id": sentence_id(text), "gaps": g, "voter": who} for who, g in votes.items()], 0)
    assert write_disputes(ledger, str(path), None, False)["disputes"] == 1

    def rulings():
        [(_, records)] = read_records([str(path)], ReadOptions())
        matches = [Matcher(ledger).find(record, None) for record in records]
        assert matches
        assert all(match.is_ruling for match in matches)
        return [to_typed(labels) for labels in map(labels_in, records, matches) if labels]

    assert rulings() == []
    if name in NAMES[3:]:
        confirm(path)
        assert rulings() == ["a?b|c|d?e?f" if name == "d.txt" else "a?b|cd?e?f"]


@pytest.mark.parametrize("command", ["ingest", "revise"])
def test_a_ruling_settles_a_tie(team, command):
    team = team()
    rows = team.answered(team.rows()[:4])
    campaign = team.campaign
    for name, row in zip(NAMES[3:], rows, strict=True):
        team.deliver([row], annotator="a")
        team.deliver([row | {"segmented": "|".join(row["text"])}], annotator="b")
        path = team.scratch / name
        assert campaign.disputes(path)["disputes"] == 1
        assert campaign.ingest(path)["accepted"] == 0
        confirm(path)
        getattr(campaign, command)(path)
        assert campaign.disputes(team.scratch / f"after-{name}")["disputes"] == 0


def test_an_untouched_doccano_dispute_that_lost_its_columns_is_no_vote(team):
    team = team()
    [row] = team.answered(team.rows()[:1])
    team.deliver([row | {"segmented": row["segmented"].replace("|", "?")}], annotator="a")
    team.deliver([row | {"segmented": "?|".join(row["text"]).replace("?", "", 3)}], annotator="b")
    path = team.scratch / "d.doccano.jsonl"
    team.campaign.disputes(path)
    assert team.deliver([{"text": task["text"], "label": task["label"]} for task in jsonl(path)]) == {"unanswered": 1}


def test_any_given_label_is_mended_without_a_guideline(team, data):
    team = team()
    for part, name in {"seed": "train", "validation": "validation", "test": "test"}.items():
        text = from_pipe((data / f"{name}.txt").read_text("utf-8").splitlines()[0]).text
        result = team.campaign.revise(team.file([{"segmented": "|".join(text)}]))
        assert (result["changed_by_set"], result["outdated"], result["guideline"]) == ({part: 1}, 0, "original")
        assert team.labels(set=part)[text] == "|".join(text)


def test_undo_takes_back_a_ruling_before_an_older_retraction_and_says_so(team, tmp_path):
    team = team()
    row, other = team.rows()[:2]
    right = team.gold[row["text"]]
    team.deliver([row | {"segmented": right, "annotator": "a"}])
    team.deliver([row | {"segmented": right.replace("|", "", 1), "annotator": "b"}])
    team.deliver([other | {"segmented": "skip", "annotator": "c"}])
    team.campaign.retract("c")
    team.deliver([{"id": f"d-{row['id']}", "text": row["text"], "segmented": right}])
    assert team.campaign.undo()["undone"] == "1 ruling from delivery 4"
    assert team.campaign.status()["disputes"] == 1
    assert team.campaign.undo()["undone"] == "retraction 1, of c"
