"""Tidying files changes no label, and an answer that is reported as accepted counts."""

import csv
import itertools
import os
import re
import shutil
import zipfile

import pytest
from annotators import EXPERIMENT, texts
from support import cli, jsonl, write_jsonl
from tiny import copied, slipped, tiny_team

import rayal
from rayal.campaign.log.store import Store

CLOCK = itertools.count(1_000_000_000)


@pytest.fixture(scope="module")
def started(corpus, gold, tmp_path_factory):
    """By whether it has a team, a campaign with a batch out, and the batch's rows."""
    campaigns = {}
    for has_team in (False, True):
        settings = {"team": ["a", "b"], "overlap": 0.4, "checks": 1} if has_team else {}
        team = tiny_team(tmp_path_factory.mktemp("tiny"), corpus, gold, **settings)
        campaigns[has_team] = team, team.rows()
    return campaigns


@pytest.fixture
def out(started, tmp_path):
    team, rows = started[False]
    return copied(team, tmp_path), rows


def put(team, name, rows):
    """Write a file in the inbox, later than every one before it."""
    path = team.location / "inbox" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    now = next(CLOCK)
    os.utime(write_jsonl(path, rows), (now, now))
    return path


def send(team, name, rows):
    put(team, name, rows)
    return team.campaign.ingest()


def wrong(team, rows, nth=0):
    return [row | {"segmented": slipped(team.gold[row["text"]], nth)} for row in rows]


def said(answers):
    return {row["text"]: row["segmented"] for row in answers}


def standing(team):
    """The labels, the votes behind them, and what they cost."""
    status = team.campaign.status()
    return team.labels(), [status[key] for key in ("agreement", "disputes", "spent", "delivered", "pending")]


def follow(team, note):
    """Run each command that a note gives."""
    commands = re.findall(r"`rayal (\w+) ([^`]+)`", note)
    assert commands, note
    for command, flags in commands:
        assert cli(command, team.location, *flags.split()).status == 0


def move_campaign(team, _=None):
    team.location = team.location.rename(team.location.with_name("moved"))
    team.campaign = rayal.Campaign(team.location)


def moved(team, path, folder="2026"):
    target = team.location / "inbox" / folder
    target.mkdir(parents=True, exist_ok=True)
    return path.rename(target / path.name)


def saved_again(team, path):
    path.write_bytes(b"\r\n".join(path.read_bytes().splitlines()[::-1]) + b"\r\n")


def zipped(team, path, everything=False):
    inbox = team.location / "inbox"
    paths = sorted(inbox.rglob("*.jsonl")) if everything else [path]
    (inbox / "old").mkdir()
    with zipfile.ZipFile(inbox / "old/files.zip", "w") as archive:
        for member in paths:
            archive.write(member, member.relative_to(inbox))
            member.unlink()


def as_csv(team, path):
    path = moved(team, path)
    rows = jsonl(path)
    with open(path.with_suffix(".csv"), "w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    path.unlink()


def as_pipe_text(team, path):
    path = moved(team, path)
    rows = jsonl(path)
    path.with_suffix(".txt").write_text("".join(row["segmented"] + "\n" for row in rows), "utf-8")
    path.unlink()


def folders_renamed(team, _):
    for folder in filter(os.path.isdir, list((team.location / "inbox").iterdir())):
        folder.rename(folder.with_name(f"{folder.name}-done"))


def all_archived(team, _):
    inbox = team.location / "inbox"
    kept = inbox.rename(team.scratch / "kept")
    (inbox / "archive").mkdir(parents=True)
    kept.rename(inbox / "archive/2026")


CHORES = {
    "moved": moved,
    "renamed": lambda team, path: path.rename(path.with_name("older.jsonl")),
    "copied": lambda team, path: put(team, "backup/copy.jsonl", jsonl(path)),
    "saved again": saved_again,
    "moved and saved again": lambda team, path: saved_again(team, moved(team, path, "archive/2026/03")),
    "zipped": zipped,
    "all zipped": lambda team, path: zipped(team, path, everything=True),
    "as csv": as_csv,
    "as pipe text": as_pipe_text,
    "folders renamed": folders_renamed,
    "all archived": all_archived,
    "campaign moved": move_campaign,
    "read with a flag": lambda team, _: team.campaign.ingest(encoding="utf-8"),
}


@pytest.fixture(scope="module", params=["unsigned", "named by the lead", "signed rows", "team"])
def corrected(request, started, tmp_path_factory):
    """A campaign where a first file was corrected and a third came from elsewhere, and the first's name."""
    team, rows = started[request.param == "team"]
    team = copied(team, tmp_path_factory.mktemp("corrected"))
    rows = [row for row in rows if row["text"] in team.gold]
    if request.param == "team":
        rows_of_a, others = ([row for row in rows if row["annotator"] == name] for name in "ab")
        others = others[:2]
    else:
        rows_of_a = rows[:6]
        others = rows[6:]
    if request.param == "signed rows":
        rows_of_a = [row | {"annotator": "a"} for row in rows_of_a]
        others = [row | {"annotator": "b"} for row in others]
    for author, name, answers in (
        ("a", "first.jsonl", wrong(team, rows_of_a)),
        ("a", "corrected.jsonl", team.answered(rows_of_a[1:])),
        ("b", "more.jsonl", team.answered(others)),
    ):
        path = put(team, f"{author}/{name}", answers)
        team.campaign.ingest(path, annotator=author if request.param == "named by the lead" else None)
    assert said(team.answered(rows_of_a[1:])).items() <= team.labels().items()
    return team, "a/first.jsonl"


@pytest.mark.parametrize("chore", CHORES)
def test_a_chore_changes_no_label_vote_or_cost(corrected, chore, tmp_path):
    team = copied(corrected[0], tmp_path)
    team.campaign.ingest()
    before = standing(team)
    CHORES[chore](team, team.location / "inbox" / corrected[1])
    result = team.campaign.ingest()
    assert (result["accepted"], standing(team)) == (0, before)
    loses_its_issues = chore == "as pipe text" and Store(str(team.location)).settings().team
    assert result["rejected"] == 0 or loses_its_issues


@pytest.mark.parametrize("chore", ["moved", "moved and saved again"])
def test_a_file_that_brought_no_news_is_no_vote_when_moved(out, chore):
    team, rows = out
    send(team, "a/all.jsonl", team.answered(rows))
    send(team, "a/part.jsonl", team.answered(rows[:3]))
    before = standing(team)
    CHORES[chore](team, team.location / "inbox/a/part.jsonl")
    team.campaign.ingest()
    assert standing(team) == before


def test_a_correction_counts_when_it_is_zipped_with_the_file_that_it_corrects(out):
    team, rows = out
    send(team, "first.jsonl", wrong(team, rows))
    put(team, "corrected.jsonl", team.answered(rows))
    zipped(team, None, everything=True)
    moved(team, team.location / "inbox/old/files.zip", "")
    team.campaign.ingest()
    assert team.labels() == said(team.answered(rows))


def test_old_files_zipped_with_a_new_one_do_not_vote_again(out):
    team, rows = out
    send(team, "first.jsonl", wrong(team, rows[1:]))
    send(team, "corrected.jsonl", team.answered(rows[1:]))
    put(team, "last.jsonl", team.answered(rows[:1]))
    zipped(team, None, everything=True)
    assert (team.campaign.ingest()["accepted"], team.labels()) == (1, said(team.answered(rows)))


@pytest.mark.parametrize("chore", [None, "moved", "moved and saved again"])
@pytest.mark.parametrize("folder", ["", "a/"])
def test_raw_text_read_again_with_a_flag_replaces_no_label(out, folder, chore):
    team, rows = out
    assert send(team, f"{folder}raw.jsonl", [row | {"segmented": row["text"]} for row in rows])["rejected"] == len(rows)
    send(team, f"{folder}good.jsonl", team.answered(rows))
    if chore:
        CHORES[chore](team, team.location / f"inbox/{folder}raw.jsonl")
    result = team.campaign.ingest(label_format="jsonl")
    assert (result["accepted"], team.labels()) == (0, said(team.answered(rows)))


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("name", ["r1.jsonl", "a/r1.jsonl"])
def test_a_file_that_is_put_back_goes_back(out, name, is_moved):
    team, rows = out
    good = team.answered(rows)
    bad = wrong(team, rows)
    send(team, name, good)
    send(team, name, bad)
    if is_moved:
        move_campaign(team)
        team.campaign.ingest()
    for version in (good, bad, good):
        assert (send(team, name, version)["accepted"], team.labels()) == (len(rows), said(version))


def test_a_rejected_row_is_read_again_only_on_request(out):
    team, rows = out
    path = put(team, "r1.jsonl", [row | {"segmented": row["text"]} for row in rows[1:]] + team.answered(rows[:1]))
    rejected = team.campaign.ingest()["rejected"]
    assert team.campaign.ingest(label_format="jsonl")["accepted"] == 0
    assert team.campaign.ingest(path, label_format="jsonl")["accepted"] == rejected > 0


def test_the_way_back_past_two_corrections_works(out):
    team, rows = out
    for answers in (team.answered(rows), wrong(team, rows), wrong(team, rows, 1)):
        team.deliver(answers)
    [note] = team.campaign.ingest(team.file(team.answered(rows)))["notes"]
    follow(team, note)
    assert team.labels() == said(team.answered(rows))


def test_a_second_opinion_that_was_taken_for_a_copy_can_be_claimed(out):
    team, rows = out
    team.deliver(team.answered(rows), annotator="a")
    assert send(team, "b/r1.jsonl", team.answered(rows))["unchanged"] == len(rows)
    assert team.campaign.ingest(team.location / "inbox/b/r1.jsonl", annotator="b")["accepted"] == len(rows)
    assert team.campaign.status()["agreement"]["compared"] == len(rows)


def test_naming_an_unsigned_file_moves_its_vote_once(out):
    team, rows = out
    path = team.file(team.answered(rows))
    compared = []
    for name in (None, "a", "a", "b"):
        team.campaign.ingest(path, annotator=name)
        compared.append(team.campaign.status()["agreement"]["compared"])
    assert compared == [0, 0, 0, len(rows)]


def test_a_retracted_persons_later_file_leaves_the_rows_with_others(out):
    team, rows = out
    team.deliver(wrong(team, rows), annotator="a")
    assert team.campaign.retract("a")["issued"] == len(rows)
    assert team.deliver(wrong(team, rows, 1), annotator="a") == {"outranked": len(rows)}
    assert team.campaign.status()["outstanding"]["sentences"] == len(rows)


@pytest.mark.parametrize("is_sent_again", [False, True])
def test_relabelling_returns_with_its_guideline(out, is_sent_again):
    team, rows = out
    team.deliver(team.answered(rows))
    sample = team.file(wrong(team, rows[:3]))
    team.campaign.revise(sample, "v2")
    asked = team.rows(team.campaign.relabel(10)["batch"])
    answers = team.file([row | {"segmented": "|".join(row["text"])} for row in asked])
    team.campaign.ingest(answers)
    relabelled = team.campaign.status()["outdated"], team.labels(set="training")
    assert "10 relabelled answers are set aside" in cli("undo", team.location).err
    team.campaign.revise(sample, "v2")
    if is_sent_again:
        assert team.campaign.ingest(answers)["unchanged"] == 10
    assert (team.campaign.status()["outdated"], team.labels(set="training")) == relabelled
    assert not texts(team.rows(team.campaign.relabel(10)["batch"])) & texts(asked)


@pytest.mark.parametrize("guideline", [None, "original"])
def test_a_mended_export_outranks_corrections_of_that_one_label_only(out, guideline):
    team, rows = out
    team.deliver(wrong(team, rows), annotator="a")
    team.campaign.revise(team.file(wrong(team, rows[:1], 1) + wrong(team, rows[1:])), guideline)
    result = team.campaign.ingest(team.file(team.answered(rows)), annotator="a")
    assert (result["accepted"], result["outranked"]) == (len(rows) - 1, 1)
    assert team.labels() == said(wrong(team, rows[:1], 1) + team.answered(rows[1:]))


def test_outranked_answers_are_applied_by_revising_with_their_file(out):
    team, rows = out
    team.deliver(wrong(team, rows))
    team.campaign.revise(team.file(wrong(team, rows, 1)), "v2")
    path = team.file([rows[0] | {"segmented": "skip"}, rows[1], *team.answered(rows[2:])])
    [note] = team.campaign.ingest(path)["notes"]
    assert "revision 1" in note
    assert "`rayal revise`" in note
    team.campaign.revise(path)
    assert team.labels() == said(wrong(team, rows[:2], 1) + team.answered(rows[2:]))


@pytest.mark.parametrize("part", ["seed", "validation", "test"])
def test_one_given_label_is_mended_with_no_new_guideline(out, part):
    team, _ = out
    labels = team.labels(set=part)
    text = max(labels, key=len)
    assert team.campaign.revise(team.file([{"segmented": slipped(labels[text])}]))["outdated"] == 0
    assert team.labels(set=part) == labels | {text: slipped(labels[text])}


@pytest.mark.parametrize("has_team", [False, True])
def test_a_restored_backup_buys_nothing_again(started, has_team, tmp_path):
    team, first = started[has_team]
    team = copied(team, tmp_path)
    team.gold = team.gold | team.labels(set="seed")
    send(team, "r1.jsonl", team.answered(first))
    restored = copied(team, tmp_path / "backup")
    second = team.rows()
    put(restored, "r2.jsonl", team.answered(second))
    result = restored.round()
    assert (result["round"], result["inbox"]["rejected"]) == (3, 0)
    assert not texts(restored.rows(result["batch"])) & texts(first + second)
    assert restored.labels().keys() == texts(first + second) - team.labels(set="seed").keys()


def test_a_log_that_lost_its_end_is_refused_before_anything_is_written(out):
    team, rows = out
    send(team, "r1.jsonl", team.answered(rows))
    last = max((team.location / "log").iterdir())
    last.unlink()
    assert "last entries are gone" in rayal.Campaign(team.location).verify()["problems"][0]
    cli("round", team.location, "--inline").refused("last entries are gone", "last-commit", status=1)
    assert not last.exists()
    (team.location / "last-commit").unlink()
    assert rayal.Campaign(team.location).ingest()["accepted"] == len(rows)


@pytest.mark.parametrize("by_folder", [False, True])
def test_signed_returns_in_sibling_folders_are_several_voters(out, by_folder):
    team, rows = out
    paths = []
    for name, answers in (("a", team.answered(rows)), ("b", team.answered(rows)), ("c", wrong(team, rows))):
        folder = team.scratch / "returns" / name
        folder.mkdir(parents=True)
        paths.append(write_jsonl(folder / "round-0001.jsonl", [row | {"annotator": name} for row in answers]))
    assert team.campaign.ingest(team.scratch / "returns" if by_folder else paths)["accepted"] == 3 * len(rows)
    assert team.labels() == said(team.answered(rows))


def test_a_name_is_one_voter_whatever_its_case(out):
    team, rows = out
    path = team.file(wrong(team, rows))
    assert [team.campaign.ingest(path, annotator=name)["accepted"] for name in ("Ab", "aB ")] == [len(rows), 0]
    team.deliver(team.answered(rows), annotator="reviewer")
    assert team.campaign.status()["disputes"] == len(rows)


def test_the_model_of_a_cancelled_round_has_learnt_its_answers(out):
    team, rows = out
    team.deliver(team.answered(rows[1:]))
    team.campaign.cancel()
    team.round()
    path = team.scratch / "m.safetensors"
    team.campaign.export(path, as_of=1, arm="active")
    store = Store(str(team.location))
    [point] = [point for point in store.evaluations[1].points if point.arm == "active"]
    assert point.sentences
    assert path.read_bytes() == store.blobs.get(point.model_blob)


def test_released_skips_still_cost(out):
    team, rows = out
    team.deliver([row | {"segmented": "skip"} for row in rows])
    assert team.campaign.release(skipped=True)["released"] == len(rows)
    assert team.campaign.status()["spent"]["sentences"] == len(rows)


def test_late_answers_to_released_rows_are_paid_for_and_fit_their_arms(corpus, gold, tmp_path):
    team = tiny_team(tmp_path, corpus, gold, **EXPERIMENT, n=5)
    rows = team.rows()
    team.campaign.cancel()
    team.campaign.release()
    again = team.rows()
    team.deliver(team.answered(rows), annotator="a")
    team.deliver(team.answered(again), annotator="b")
    status = team.campaign.status()
    assert status["spent"]["sentences"] == len(rows) + len(again)
    assert all(arm["labelled"] == arm["sentences"] for arm in status["arms"].values())


def test_status_tells_of_a_failed_round_until_one_succeeds(out):
    team, rows = out
    team.deliver(team.answered(rows))
    pool = Store(str(team.location)).settings().pool
    team.set(pool='"gone.parquet"')
    cli("round", team.location, "--inline").refused("gone.parquet")
    assert any("last round failed" in warning for warning in team.campaign.status()["warnings"])
    shutil.copy(pool, team.location / "gone.parquet")
    team.round()
    assert not any("last round" in warning for warning in team.campaign.status()["warnings"])
