"""An answer belongs to one issue: one row, given to one person, at one price."""

import csv

import pytest
from annotators import texts
from support import cli, jsonl, write_jsonl
from tiny import copied, slipped, tiny_team

from rayal.campaign.log.store import Store

PRICED = {"price_per_sentence": 1, "checks": 0}


@pytest.fixture(scope="module")
def started(corpus, gold, tmp_path_factory):
    kinds = {"nobody": {}, "one": {"team": ["a"]}, "two": {"team": ["a", "b"], "overlap": 0.5}}
    teams = {
        kind: tiny_team(tmp_path_factory.mktemp(kind), corpus, gold, **PRICED | settings)
        for kind, settings in kinds.items()
    }
    return {kind: (team, team.rows()) for kind, team in teams.items()}


@pytest.fixture
def out(started, tmp_path):
    return lambda kind: (copied(started[kind][0], tmp_path), started[kind][1])


def wrong(team, rows, nth=0):
    return [row | {"segmented": slipped(team.gold[row["text"]], nth)} for row in rows]


def said(answers):
    return {row["text"]: row["segmented"] for row in answers}


def of(person, rows):
    return [row for row in rows if row["annotator"] == person]


def pay(team):
    return {name: person["pay"] for name, person in team.campaign.annotators()["annotators"].items() if person["pay"]}


def send(team, name, rows):
    path = team.location / "inbox" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    write_jsonl(path, rows)
    return team.campaign.ingest()


def sent_back(team, result, **changes):
    with open(result["rejects"][0], encoding="utf-8-sig", newline="") as stream:
        return team.deliver([row | changes for row in csv.DictReader(stream)])


def from_the_page(answers, stamp, *replaces):
    return [row | {"answered_at": stamp, "replaces": replaces} for row in answers]


@pytest.mark.parametrize("kind", ["nobody", "one"])
def test_a_redo_that_repeats_the_retracted_answers_counts_and_is_paid_once(out, kind):
    team, rows = out(kind)
    team.deliver(team.answered(rows))
    redo = team.rows(team.campaign.retract(delivery=1)["batch"])
    assert team.deliver(team.answered(redo)) == {"accepted": len(rows)}
    assert (team.campaign.status()["outstanding"]["sentences"], sum(pay(team).values())) == (0, len(rows))


def pipe_text(team, name, answers):
    path = team.location / "inbox" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{row['segmented']}\n" for row in answers), "utf-8")
    return path


@pytest.mark.parametrize("kind", ["nobody", "one"])
def test_pipe_text_that_may_be_a_redo_or_an_old_file_is_held_whatever_its_name(out, kind):
    team, rows = out(kind)
    answers = team.answered(rows)
    pipe_text(team, "round-0001.txt", answers)
    team.campaign.ingest()
    team.campaign.retract(delivery=1)
    pipe_text(team, "copy.txt", answers)
    assert team.campaign.ingest()["unchanged"] == len(rows)
    pipe_text(team, "redo-0001.txt", answers[::-1])
    result = team.campaign.ingest()
    assert (result["rejected"], team.labels()) == (len(rows), {})
    assert sent_back(team, result) == {"accepted": len(rows)}
    status = team.campaign.status()
    assert (status["outstanding"]["sentences"], status["rejected"], sum(pay(team).values())) == (0, 0, len(rows))


def test_retracting_a_draft_keeps_the_rows_of_the_final_sheet(out):
    team, rows = out("one")
    team.deliver(wrong(team, rows[:1]) + team.answered(rows[1:4]))
    team.deliver(team.answered(rows))
    assert team.campaign.retract(delivery=1)["issued"] == 0
    assert (team.labels(), pay(team)) == (said(team.answered(rows)), {"a": len(rows)})


def test_a_copy_does_not_keep_a_retracted_delivery_alive(out):
    team, rows = out("one")
    team.deliver(wrong(team, rows))
    team.deliver(wrong(team, rows)[::-1])
    assert team.campaign.retract(delivery=1)["emptied"] == len(rows)


@pytest.mark.parametrize("name", ["old.jsonl", "old.txt"])
def test_a_converted_sheet_is_no_second_opinion(out, name):
    team, rows = out("two")
    share = of("a", rows)
    send(team, "a.jsonl", [share[0] | {"segmented": "skip"}, *team.answered(share[1:])])
    before = pay(team), team.campaign.status()["outstanding"]
    cli("convert", team.location / "inbox/a.jsonl", "--out", team.location / "inbox" / name)
    result = team.campaign.ingest()
    unplaced = len(texts(share[1:]) & texts(of("b", rows)))
    assert (result["unchanged"], result["rejected"]) == (len(share) - 1 - unplaced, unplaced)
    assert (pay(team), team.campaign.status()["outstanding"]) == before


def test_a_misspelt_name_gives_way_to_the_issue(out):
    team, rows = out("two")
    team.deliver([row | {"annotator": "aa"} for row in team.answered(of("a", rows))])
    assert pay(team) == {"a": len(of("a", rows))}


def test_a_misspelt_name_with_no_issue_is_held_until_the_lead_corrects_it(out):
    team, rows = out("two")
    answers = [{"segmented": row["segmented"], "annotator": "aa"} for row in team.answered(of("a", rows))]
    result = send(team, "a.jsonl", answers)
    assert (result["rejected"], pay(team), team.labels()) == (len(answers), {}, {})
    assert sent_back(team, result, annotator="a") == {"accepted": len(answers)}
    assert (pay(team), team.campaign.status()["rejected"]) == ({"a": len(answers)}, 0)


@pytest.mark.parametrize("name", ["answers.txt", "b/answers.txt", "round-0001-b.txt", "a/round-0001-a.txt"])
def test_a_row_with_no_issue_is_its_one_holders_or_else_is_held(out, name):
    team, rows = out("two")
    share = of("b", rows)
    doubled = texts(share) & texts(of("a", rows))
    path = pipe_text(team, name, team.answered(share))
    assert team.campaign.ingest()["rejected"] == len(doubled) > 0
    assert pay(team) == {"b": len(share) - len(doubled)}
    assert team.campaign.ingest(path, annotator="b")["accepted"] == len(doubled)
    assert (pay(team), team.campaign.status()["rejected"]) == ({"b": len(share)}, 0)


def test_the_issue_alone_says_whose_a_row_is(out):
    team, rows = out("two")
    send(team, "a/r1.jsonl", [row | {"annotator": None} for row in team.answered(of("b", rows))])
    assert pay(team) == {"b": len(of("b", rows))}


def test_a_folder_names_nobody(out):
    team, rows = out("nobody")
    send(team, "a/r1.jsonl", wrong(team, rows))
    [note] = send(team, "b/r1.jsonl", team.answered(rows))["notes"]
    assert "--annotator" in note
    assert (team.labels(), pay(team)) == (said(team.answered(rows)), {"": len(rows)})


def test_an_unsigned_change_to_a_named_persons_answer_is_held(out):
    team, rows = out("nobody")
    team.deliver(wrong(team, rows[:4]), annotator="a")
    result = send(team, "r1.jsonl", wrong(team, rows[:2]) + team.answered(rows[2:4]))
    assert (result["unchanged"], result["rejected"], pay(team)) == (2, 2, {"a": 4})
    sent_back(team, result, annotator="a")
    assert (team.labels(), pay(team)) == (said(wrong(team, rows[:2]) + team.answered(rows[2:4])), {"a": 4})


def test_a_retracted_persons_unsigned_file_brings_no_label_back(out):
    team, rows = out("nobody")
    team.deliver(wrong(team, rows), annotator="a")
    team.campaign.retract("a")
    assert send(team, "old.jsonl", wrong(team, rows)[::-1])["accepted"] == 0
    assert (team.labels(), pay(team)) == ({}, {})


@pytest.mark.parametrize("is_sheet_first", [False, True])
def test_a_sheet_never_overrules_the_page(out, is_sheet_first):
    team, rows = out("one")
    files = [from_the_page(team.answered(rows), 5), wrong(team, rows)]
    for answers in files[::-1] if is_sheet_first else files:
        team.deliver(answers)
    assert team.labels() == said(team.answered(rows))


def test_an_answer_replaces_the_one_that_it_names_whatever_the_clocks_say(out):
    team, rows = out("one")
    team.deliver(from_the_page(wrong(team, rows), 900))
    assert team.deliver(from_the_page(team.answered(rows), 5, 900)) == {"accepted": len(rows)}
    assert team.deliver(from_the_page(wrong(team, rows), 900)) == {"unchanged": len(rows)}
    assert team.labels() == said(team.answered(rows))


@pytest.mark.parametrize("stamp", [5, 2000])
def test_an_answer_that_did_not_see_the_other_devices_is_held(out, stamp):
    team, rows = out("one")
    team.deliver(from_the_page(wrong(team, rows), 900))
    result = send(team, "phone.jsonl", from_the_page(team.answered(rows), stamp))
    assert (result["rejected"], team.labels()) == (len(rows), said(wrong(team, rows)))
    sent_back(team, result)
    assert team.labels() == said(team.answered(rows))


@pytest.mark.parametrize("is_one_file", [False, True])
def test_a_later_skip_takes_back_its_persons_label_and_keeps_its_comment(out, is_one_file):
    team, [row, *_] = out("one")
    label = from_the_page(team.answered([row]), 5)
    skip = from_the_page([row | {"segmented": "skip", "comment": "not Thai"}], 6, 5)
    for answers in [label + skip] if is_one_file else [label, skip]:
        team.deliver(answers)
    path = team.scratch / "answers.jsonl"
    team.campaign.export(path, set="answers")
    assert (team.labels(), [answer["comment"] for answer in jsonl(path)]) == ({}, ["not Thai"])


def test_a_row_that_was_passed_uncut_is_no_label(corpus, gold, tmp_path):
    team = tiny_team(tmp_path, corpus, gold, suggestions=False)
    row = max(team.rows(), key=lambda row: max(map(len, row["text"].split())))
    uncut = row | {"segmented": row["text"].replace(" ", "| |") + "|"}
    assert team.deliver(from_the_page([uncut], 5)) == {"rejected": 1}


def test_work_keeps_the_price_at_which_it_was_issued(out):
    team, rows = out("one")
    team.deliver(team.answered(rows[1:]))
    team.set(price_per_sentence=3)
    team.deliver(team.answered(rows[:1]))
    later = team.play()
    assert pay(team) == {"a": len(rows) + 3 * len(later)} == {"a": team.campaign.status()["delivered"]["money"]}


def test_work_that_was_issued_with_no_price_takes_the_first(corpus, gold, tmp_path):
    team = tiny_team(tmp_path, corpus, gold)
    rows = team.play()
    team.set(price_per_sentence=2)
    rows += team.play()
    team.set(price_per_sentence=5)
    assert pay(team) == {"": 2 * len(rows)}


def test_status_and_the_pay_sheet_agree_after_a_retraction(out):
    team, rows = out("two")
    team.deliver(team.answered(rows))
    team.campaign.retract("b")
    status = team.campaign.status()
    assert (status["delivered"]["money"], status["retracted"]["money"]) == (pay(team)["a"], len(of("b", rows)))


@pytest.mark.parametrize("name", ["old.xlsx", "old.csv", "old.jsonl", "old.parquet", "old.txt"])
def test_an_older_export_reverts_nothing(out, name):
    team, rows = out("one")
    team.deliver(wrong(team, rows))
    path = team.scratch / name
    team.campaign.export(path, set="bought")
    team.deliver(team.answered(rows))
    assert (team.campaign.revise(path)["changed"], team.labels()) == (0, said(team.answered(rows)))


def exported(team):
    path = team.scratch / "labels.jsonl"
    team.campaign.export(path, set="bought", overwrite=True)
    return jsonl(path)


def test_only_the_gaps_that_the_lead_changed_are_ruled_on(out):
    team, rows = out("one")
    row = max(rows, key=lambda row: team.gold[row["text"]].count("|"))
    words = team.gold[row["text"]].split("|")
    team.deliver([row | {"segmented": "|".join([words[0] + words[1], *words[2:]])}])
    [old] = exported(team)
    team.deliver(team.answered([row]))
    team.campaign.revise(team.file([old | {"tokens": [*old["tokens"][:-2], words[-2] + words[-1]]}]))
    assert team.labels() == {row["text"]: "|".join([*words[:-2], words[-2] + words[-1]])}


@pytest.mark.parametrize("command", ["revise", "ingest"])
def test_a_ruling_that_is_sent_again_reverts_no_later_one(out, command):
    team, [row, *_] = out("one")
    team.deliver(team.answered([row]))
    [old] = exported(team)
    good = team.gold[row["text"]]
    ruling = {"id": f"d-{old['id']}", "segmented": slipped(good), "was": old["was"]}
    getattr(team.campaign, command)(team.file([ruling]))
    team.campaign.revise(team.file([exported(team)[0] | {"tokens": good.split("|")}]))
    getattr(team.campaign, command)(team.file([ruling]))
    assert team.labels() == {row["text"]: good}


def test_a_tie_stays_in_dispute_when_another_gap_is_mended(out):
    team, rows = out("two")
    pair = [
        row
        for row in rows
        if row["text"]
        == next(row_of_a for row_of_a in of("a", rows) if row_of_a["id"] in {b["id"] for b in of("b", rows)})["text"]
    ]
    team.deliver(team.answered(pair[:1]) + wrong(team, pair[1:]))
    [old] = exported(team)
    assert team.campaign.revise(team.file([old | {"partial": "-".join(old["partial"].rsplit("|", 1))}]))["changed"]
    assert team.campaign.disputes(team.scratch / "d.csv")["disputes"] == team.campaign.status()["disputes"] == 1


@pytest.mark.parametrize(("mark", "gap"), [("", 1), ("~", 0)])
def test_a_tie_at_the_edge_of_a_stretch_is_a_dispute_that_a_ruling_settles(corpus, gold, tmp_path, mark, gap):
    settings = {"team": ["a", "b"], "overlap": 1, "checks": 0, "partial": True, "strategy": "coverage"}
    team = tiny_team(tmp_path, corpus, gold, **settings)
    rows = team.rows()
    first, second = [row for row in rows if row["id"] == next(other["id"] for other in rows if other["stretch_start"])]
    team.deliver([first | {"segmented": "ok"}, second | {"segmented": "~" + second["suggestion"]}])
    path = team.scratch / "d.jsonl"
    team.campaign.disputes(path)
    team.campaign.revise(team.file([row | {"segmented": mark + row["suggestion"]} for row in jsonl(path)]))
    label = Store(str(team.location)).ledger().issued(first["id"]).label
    assert (label.gaps[first["stretch_start"] - 1], team.campaign.status()["disputes"]) == (gap, 0)
