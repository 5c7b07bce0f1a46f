import pytest
from annotators import texts
from support import cli, imports_of, jaccard, write_jsonl, write_pool

import rayal
from rayal.campaign.log.store import Store
from rayal.campaign.rounds import advance
from rayal.storage import files


def test_a_campaign_runs_to_its_budget(experiment, data):
    team = experiment(budget=100)
    issued = team.play(3)
    assert list(issued[0]) == ["id", "text", "suggestion", "segmented", "issue"]
    assert team.round()["status"] == team.round()["status"] == "finished"
    status = team.campaign.status()
    assert (status["rounds"], status["pending"], status["labelled"]) == (3, 0, len(issued))
    assert [(arm["labelled"], arm["evaluated_at"]) for arm in status["arms"].values()] == [(50, 50)] * 2
    assert len(texts(issued)) == len(issued) == 100 - status["shared"] == status["budget_used"]
    assert [len(team.labels(arm="passive", as_of=number)) for number in range(4)] == [0, 20, 40, 50]
    assert len(team.labels(arm="active", set="training")) == 350

    best = team.campaign.export(team.scratch / "best.safetensors")
    segment = rayal.load(best["path"]).segment  # a function is scored on every sentence, as the campaign's model was
    assert rayal.evaluate(segment, data / "test.txt").word_f1 == best["word_f1"]
    team.set(budget=110)
    assert len(team.rows()) in range(5, 13)
    assert [selected.settings["budget"] for selected in Store(str(team.location)).rounds] == [100, 100, 100, 110]


def test_waiting_starts_nothing_heavy(team):
    team = team(min_returned=0.5)
    rows = team.rows()
    write_jsonl(team.location / "inbox/some.jsonl", team.answered(rows[: len(rows) // 2 - 1]))
    heavy = {"ray", "torch", "numba", "pyarrow"}
    output, imported = imports_of("round", team.location)
    assert output.startswith("waiting")
    assert not imported & heavy
    output, imported = imports_of("status", team.location)
    assert output.startswith("Round 1")
    assert not imported & {*heavy, "numpy", "fsspec"}
    write_jsonl(team.location / "inbox/some.jsonl", team.answered(rows[: len(rows) // 2 + 1]))
    assert team.round()["round"] == 2


def test_nothing_is_bought_twice_and_each_arm_gets_the_whole_pool(experiment, gold, tmp_path):
    lines = list(gold)[:60]
    team = experiment(pool=write_pool(tmp_path / "pool.parquet", lines), guards=False)
    issued = team.play(3)
    assert sorted(row["text"] for row in issued) == sorted(lines)
    assert team.labels(arm="active").keys() == team.labels(arm="passive").keys() == set(lines)
    assert team.round()["reason"] == "the pool has nothing left to select"
    write_pool(tmp_path / "pool.parquet", list(gold)[:65][::-1])
    assert texts(team.rows()) == set(list(gold)[60:65])


def test_neither_arm_is_swayed_by_the_other(experiment, tmp_path):
    honest = experiment(tmp_path / "a")
    spoilt = experiment(tmp_path / "b")
    honest.play()
    only_active = honest.labels(arm="active").keys() - honest.labels(arm="passive").keys()
    rows = spoilt.answered(spoilt.rows())
    spoilt.deliver([row | {"segmented": "|".join(row["text"])} if row["text"] in only_active else row for row in rows])
    later = [twin.play() for twin in (honest, spoilt)]
    active, passive = zip(
        *(Store(str(twin.location)).rounds[1].evaluation.points for twin in (honest, spoilt)), strict=True
    )
    assert passive[0] == passive[1]
    assert active[0] != active[1]
    assert honest.labels(arm="passive").keys() == spoilt.labels(arm="passive").keys()
    model = rayal.load(spoilt.campaign.export(tmp_path / "model.safetensors", as_of=1)["path"])
    assert all(row["suggestion"] == "|".join(model.segment(row["text"])) for row in later[1])
    arms = [row["text"] in honest.labels(arm="active") for row in later[0]]
    assert arms not in (sorted(arms), sorted(arms, reverse=True))


def test_held_out_sentences_and_near_copies_are_never_issued(team, corpus, gold, tmp_path):
    held_out = [sentence.text for sentence in corpus.test[:40] + corpus.validation[:40]]
    copies = [text + tail for text in held_out for tail in ("", "\u200b", "ฮะ")]
    team = team(pool=write_pool(tmp_path / "pool.parquet", copies + list(gold)[:30]), n=100, guards=False)
    issued = texts(team.rows())
    assert len(issued) >= 25
    assert max(jaccard(a, b) for a in issued for b in held_out) < 0.7


def test_cancelled_and_skipped_stay_out_until_released(team, gold, tmp_path):
    team = team(pool=write_pool(tmp_path / "pool.parquet", list(gold)[:20]), guards=False, suggestions=False)
    rows = team.rows()
    assert {row["suggestion"] for row in rows} == {""}
    team.deliver([rows[0] | {"segmented": "skip"}])
    assert team.campaign.cancel() == {"round": 1, "cancelled": 19}
    assert team.round()["status"] == "finished"
    assert team.deliver(team.answered(rows[1:2])) == {"accepted": 1}
    assert team.campaign.release() == {"released": 18}
    assert team.deliver(team.answered(rows[2:3])) == {"accepted": 1}
    assert texts(team.play()) == texts(rows[3:])
    assert len(team.labels(arm="active")) == 19
    assert team.campaign.release(skipped=True) == {"released": 1}
    assert texts(team.rows()) == texts(rows[:1])
    assert team.round()["status"] == "waiting"


def test_a_batch_that_was_taken_away_is_not_put_back(team, tmp_path):
    team = team()
    batch = team.round()["batch"]
    original = files.read(batch)
    files.remove(batch)
    assert (team.round()["status"], files.exists(batch)) == ("waiting", False)
    team.campaign.export(tmp_path / "again.jsonl", batch=1)
    assert (tmp_path / "again.jsonl").read_bytes() == original


def test_a_pool_that_changes_during_a_round_is_detected(team, gold, tmp_path, monkeypatch):
    team = team(pool=write_pool(tmp_path / "pool/a.parquet", list(gold)[:500]).parent, compare_replicas=True)
    monkeypatch.setattr(
        advance, "compare_replicas", lambda *_: write_pool(tmp_path / "pool/a.parquet", list(gold)[:400])
    )
    cli("round", team.location, "--inline").refused("changed", status=1)
    assert team.campaign.status()["rounds"] == 0


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("budget =", "bugdet ="), ["line", "'bugdet' is not a setting", "'budget'"]),
        (("n = 20", "n = -1"), ["line", "n cannot be -1"]),
        (("control = false", "control = yes"), ["not TOML", "line"]),
    ],
)
def test_wrong_settings_are_refused(team, edit, words):
    path = team().location / "campaign.toml"
    path.write_text(path.read_text("utf-8").replace(*edit), "utf-8-sig", newline="\r\n")
    cli("round", path.parent, "--inline").refused("campaign.toml", *words)


def test_init_checks_first_and_reports_overlap(team, data, tmp_path):
    with pytest.raises(rayal.InputError, match="no such file"):
        team(test=tmp_path / "missing.txt")
    assert not (tmp_path / "campaign").exists()
    (tmp_path / "test.txt").write_text("".join((data / "train.txt").read_text().splitlines(keepends=True)[:100]))
    assert team(test=tmp_path / "test.txt").made["overlap"]["seed_test"] >= 99
    with pytest.raises(rayal.InputError, match="already a campaign"):
        team()
    with pytest.raises(rayal.InputError, match="only if it is absent"):
        team("memory://campaign")


def test_the_same_campaign_on_s3(team, data, bucket):
    files.write(f"{bucket}/pool/part.parquet", (data / "pool.parquet").read_bytes())
    local = team()
    remote = team(f"{bucket}/campaign", pool=f"{bucket}/pool")
    first = local.play()
    files.write(f"{bucket}/campaign/inbox/a.jsonl", remote.file(remote.answered(remote.rows())).read_bytes())
    assert remote.rows() == local.rows()
    assert remote.campaign.status()["labelled"] == len(first)
    assert remote.campaign.gc(older_than=0)["removed"] > 0
    assert remote.campaign.verify()["ok"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["ingest", "--annotator", "a"], "--annotator"),
        (["cancel", "--round", 1, "--relabel", 1], "--round"),
        (["export", "--out", "b.jsonl", "--batch", 1, "--arm", "active"], "--arm"),
        (["export", "--out", "m.safetensors", "--set", "test"], "--set"),
        (["report", "--seed", -1], "--seed"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(team, words, named):
    cli(words[0], team().location, *words[1:]).refused(named)


def test_another_seed_selects_another_batch(experiment):
    team = experiment()
    team.round()
    overlaps = [
        cli("what-if", team.location, "--inline", "--json", *more).json["overlap"] for more in ([], ["--seed", 7])
    ]
    assert overlaps[0] == 1 > overlaps[1]
