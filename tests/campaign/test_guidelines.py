"""Model switches, revisions, relabelling, expiry and regimes."""

import pytest
from annotators import texts
from support import INLINE, cli

import rayal
from rayal.campaign.labels.answer import Answer
from rayal.campaign.labels.expiry import Expiry
from rayal.campaign.log.store import Store

DAY = 86_400


def joined(pipes):
    """The new guideline: two compounds become one word."""
    return pipes.replace("บอก|ว่า", "บอกว่า").replace("วัน|ที่", "วันที่")


def revision_file(team, labels):
    return team.file([{"segmented": joined(pipes)} for pipes in labels.values()])


def everything(team, **options):
    return {
        text: pipes
        for part in ("training", "validation", "test")
        for text, pipes in team.labels(set=part, **options).items()
    }


def test_a_campaign_through_a_switch_a_revision_and_a_new_regime(team, corpus, gold, tmp_path):
    team = team(model="perceptron", n=30)
    bought = texts(team.play(2))
    before = everything(team)

    team.set(model='"feedforward"')
    bought |= texts(team.play())
    revised = cli(
        "revise", team.location, revision_file(team, old := everything(team)), "--guideline", "v2", "--json"
    ).json
    assert revised["changed"] == sum(joined(pipes) != pipes for pipes in old.values()) > 100
    assert {change["to"] for change in revised["commonest"]} == {"บอกว่า", "วันที่"}
    assert everything(team) == {text: joined(pipes) for text, pipes in old.items()}
    team.gold = {text: joined(pipes) for text, pipes in gold.items()}

    leak = team.file([{"segmented": "ไม่|เคย|เห็น"}, {"segmented": team.gold[min(bought)] + "|\u200b"}])
    cli("regime", team.location, "--test", leak).refused(leak.name, "line 2", "training")
    outside = [{"segmented": f"{word}|ชอบ|กิน|ปลา|ทอด"} for word in ("แมว", "หมา", "นก")]
    assert team.campaign.regime(team.file(outside)) == {
        "regime": 1,
        "seed_sentences": 300 + len(bought),
        "test_sentences": 503,
        "test_added": 3,
    }
    assert not texts(team.play(2)) & bought

    evaluations = Store(str(team.location)).evaluations
    assert [one.model for one in evaluations] == ["perceptron"] * 2 + ["feedforward"] * 3
    assert [one.points[1].sentences for one in evaluations] == [0, 30, 60, 0, 30]
    assert [one.test == evaluations[0].test for one in evaluations] == [True] * 3 + [False] * 2
    assert evaluations[3].points[0].word_f1 == evaluations[3].points[1].word_f1

    team.campaign.gc(older_than=0)
    again = team.campaign.what_if(2, same_labels=True, compute=INLINE)
    assert (again["overlap"], again["what_if"]) == (1, again["bought"])
    assert team.campaign.what_if(2, model="feedforward", compute=INLINE)["overlap"] < 1
    assert everything(team, as_of=2) == before
    redone = team.campaign.reevaluate("perceptron", compute=INLINE)["evaluations"]
    assert [row["active"]["word_f1"] for row in redone[:2]] == [one.points[0].word_f1 for one in evaluations[:2]]
    assert redone[2]["active"]["word_f1"] != evaluations[2].points[0].word_f1
    assert (
        len({row["test"] for row in team.campaign.reevaluate(todays_labels=True, compute=INLINE)["evaluations"]}) == 1
    )
    assert team.campaign.verify()["ok"]
    assert "guideline v2" in cli("history", team.location).out


def test_the_scorer_and_the_evaluation_model_are_separate(team):
    team = team(model="perceptron", evaluation_model="feedforward", compare_replicas=True, replicas=2)
    team.round()
    store = Store(str(team.location))
    [selected] = store.rounds
    kinds = [
        rayal.load(store.path("blobs", blob)).model.kind
        for blob in (selected.scorer_blob, selected.evaluation.points[0].model_blob)
    ]
    assert kinds == ["perceptron", "feedforward"]
    assert len(selected.facts["active"]["replica_batches"]["batches"]) == 2


def test_a_revision_outlasts_old_files_and_can_be_undone(team):
    team = team()
    rows = team.play()
    old = everything(team)
    path = revision_file(team, old)
    assert team.campaign.revise(path, "v2", dry_run=True)["changed"] > 0
    assert everything(team) == old
    assert team.campaign.revise(path, "v2")["revision"] == 1
    new = everything(team)
    assert team.campaign.revise(path, "v2")["revision"] is None
    team.deliver(team.answered(rows)[::-1], annotator="late")
    assert everything(team) == new != old
    commit = team.campaign.history()["commits"][-1]["commit"]
    assert team.campaign.undo() == {"revision": 1, "guideline": "original"}
    assert (everything(team), everything(team, commit=commit)) == (old, new)
    cli("undo", team.location).refused("no such revision")


def test_the_relabel_queue_finds_what_will_change(team):
    team = team()
    team.play()
    old = everything(team)
    sample = dict(list(old.items())[:150])
    assert team.campaign.revise(revision_file(team, sample), "v2")["outdated"] == len(old) - 150
    rows = team.rows(team.campaign.relabel(60)["batch"])
    assert all(joined(row["suggestion"]) != row["suggestion"] == old[row["text"]] for row in rows)
    assert not texts(team.rows(team.campaign.relabel(60)["batch"])) & (texts(rows) | sample.keys())

    answers = [row | {"segmented": joined(row["suggestion"])} for row in rows[1:]]
    assert team.deliver([rows[0] | {"segmented": "ok"}, *answers]) == {"accepted": 60}
    now = everything(team)
    assert all(now[row["text"]] == row["segmented"] for row in answers)
    status = team.campaign.status()
    assert (status["outdated"], status["relabelling"], status["pending"]) == (len(old) - 210, 60, 0)
    assert team.campaign.cancel(relabel=2)["cancelled"] == 60
    team.campaign.undo()
    assert everything(team) == old


def test_expiry_weights():
    answers = [Answer(b"", "", day * DAY, arrived) for day, arrived in ((0, 0), (10, 1), (20, 2))]
    assert Expiry(after_days=15).weights(answers, 20 * DAY, 2) == [0, 1, 1]
    assert Expiry(after_rounds=1).weights(answers, 20 * DAY, 2) == [0, 0, 1]
    assert Expiry(half_life_days=10).weights(answers, 99_999 * DAY, 2) == pytest.approx([0.25, 0.5, 1])
    assert Expiry(after_days=1, keep=2).weights(answers, 500 * DAY, 2) == [0, 1, 1]


def test_expiry_warns_first_and_deletes_nothing(team):
    team = team(expire_after_rounds=2, keep_at_least=100, control=False)
    assert not team.campaign.status()["warnings"]
    team.play()
    assert "expire" in team.campaign.status()["warnings"][0]
    team.play(2)
    assert [one.points[0].trained_on for one in Store(str(team.location)).evaluations] == [300, 320, 100]
    assert len(team.labels(set="training")) == 360


def test_relabelling_lasts_as_long_as_its_guideline(team):
    team = team()
    bought = team.play()
    old = everything(team)
    for part in (slice(100), slice(100, 200)):
        team.campaign.revise(revision_file(team, dict(list(old.items())[part])), "v2")
    rows = team.rows(team.campaign.relabel(2000)["batch"])
    assert "accepted" not in team.deliver(
        [{"segmented": team.gold[row["text"]]} for row in bought]
    )  # an old file again
    changed = [row for row in rows if joined(row["suggestion"]) != row["suggestion"]]
    assert team.deliver([{"segmented": joined(row["suggestion"])} for row in changed]) == {"accepted": len(changed)}
    team.campaign.undo(1)
    now = everything(team)
    assert all(now[row["text"]] == joined(row["suggestion"]) for row in changed)

    [later, *_] = team.play()
    team.campaign.undo()
    team.campaign.revise(team.file([{"tokens": list(later["text"])}]), "original")
    assert team.labels()[later["text"]] == "|".join(later["text"])
