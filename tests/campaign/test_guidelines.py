"""Model switches, revisions, relabelling, expiry and regimes."""

import pytest
from annotators import EXPERIMENT, Team, texts
from support import INLINE, cli
from tiny import copied

import rayal
from rayal.campaign.labels.answer import Answer
from rayal.campaign.labels.expiry import Expiry
from rayal.campaign.log.store import Store

DAY = 86_400
OUTSIDE = [{"segmented": f"{word}|ชอบ|กิน|ปลา|ทอด"} for word in ("แมว", "หมา", "นก")]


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


@pytest.fixture(scope="module")
def one_round(data, gold, tmp_path_factory):
    folder = tmp_path_factory.mktemp("one-round")
    team = Team(folder / "campaign", data, gold, folder, EXPERIMENT | {"model": "perceptron", "n": 30})
    return team, team.play(), everything(team)


@pytest.fixture
def played(one_round, tmp_path):
    """A campaign after one round, the rows that it bought, and all its labels."""
    return copied(one_round[0], tmp_path), *one_round[1:]


@pytest.fixture(scope="module")
def long_life(one_round, gold, tmp_path_factory):
    team = copied(one_round[0], tmp_path_factory.mktemp("long-life"))
    bought = texts(one_round[1] + team.play())
    before = everything(team)
    team.set(model='"feedforward"')
    bought |= texts(team.play())
    team.campaign.revise(revision_file(team, everything(team)), "v2")
    team.gold = {text: joined(pipes) for text, pipes in gold.items()}
    team.campaign.regime(team.file(OUTSIDE))
    return team, before, bought, texts(team.play(2))


@pytest.fixture
def lived(long_life, tmp_path):
    """A campaign of two rounds, a model switch, a round, a revision, a new regime and two more rounds."""
    return copied(long_life[0], tmp_path)


def test_a_revision_reports_and_records_its_changes(played):
    team, _, old = played
    revised = cli("revise", team.location, revision_file(team, old), "--guideline", "v2", "--json").json
    assert revised["changed"] == sum(joined(pipes) != pipes for pipes in old.values()) > 100
    assert {change["to"] for change in revised["commonest"]} == {"บอกว่า", "วันที่"}
    assert everything(team) == {text: joined(pipes) for text, pipes in old.items()}


def test_a_new_regime_refuses_a_test_sentence_that_was_trained_on(played):
    team, bought, _ = played
    leak = team.file([{"segmented": "ไม่|เคย|เห็น"}, {"segmented": team.gold[min(texts(bought))] + "|\u200b"}])
    cli("regime", team.location, "--test", leak).refused(leak.name, "line 2", "training")


def test_a_new_regime_folds_what_was_bought_into_the_seed(played):
    team, bought, _ = played
    expected = {"regime": 1, "seed_sentences": 300 + len(bought), "test_sentences": 503, "test_added": 3}
    assert team.campaign.regime(team.file(OUTSIDE)) == expected


def test_a_new_regime_buys_nothing_again(long_life):
    _, _, earlier, later = long_life
    assert not earlier & later


def test_evaluations_follow_the_switch_and_the_regime(lived):
    evaluations = Store(str(lived.location)).evaluations
    assert [evaluation.model for evaluation in evaluations] == ["perceptron"] * 2 + ["feedforward"] * 3
    assert [evaluation.points[1].sentences for evaluation in evaluations] == [0, 30, 60, 0, 30]
    assert [evaluation.test == evaluations[0].test for evaluation in evaluations] == [True] * 3 + [False] * 2
    assert evaluations[3].points[0].word_f1 == evaluations[3].points[1].word_f1


def test_a_past_round_is_drawn_again_the_same_with_no_cache(lived):
    lived.campaign.gc(older_than=0)
    again = lived.campaign.what_if(2, same_labels=True, compute=INLINE)
    assert (again["overlap"], again["what_if"]) == (1, again["bought"])


def test_another_model_would_have_drawn_otherwise(lived):
    assert lived.campaign.what_if(2, model="feedforward", compute=INLINE)["overlap"] < 1


def test_labels_from_before_a_revision_can_be_exported(lived, long_life):
    assert everything(lived, as_of=2) == long_life[1]


@pytest.mark.long
def test_reevaluating_gives_each_rounds_own_score_under_its_own_model(lived):
    scores = [evaluation.points[0].word_f1 for evaluation in Store(str(lived.location)).evaluations]
    rows = lived.campaign.reevaluate("perceptron", compute=INLINE)["evaluations"]
    redone = [row["active"]["word_f1"] for row in rows]
    assert [new == old for new, old in zip(redone[:3], scores, strict=False)] == [True, True, False]


@pytest.mark.long
def test_todays_labels_put_every_round_on_one_test_set(lived):
    redone = lived.campaign.reevaluate("perceptron", todays_labels=True, compute=INLINE)["evaluations"]
    assert len({row["test"] for row in redone}) == 1


def test_a_long_life_verifies_and_is_in_the_history(lived):
    assert lived.campaign.verify()["ok"]
    assert "guideline v2" in cli("history", lived.location).out


def test_the_scorer_and_the_evaluation_model_are_separate(experiment):
    team = experiment(model="perceptron", evaluation_model="feedforward", compare_replicas=True, replicas=2)
    team.round()
    store = Store(str(team.location))
    [selected] = store.rounds
    kinds = [
        rayal.load(store.path("blobs", blob)).model.kind
        for blob in (selected.scorer_blob, selected.evaluation.points[0].model_blob)
    ]
    assert kinds == ["perceptron", "feedforward"]
    assert len(selected.facts["active"]["replica_batches"]["batches"]) == 2


def test_a_dry_revision_changes_nothing(played):
    team, _, old = played
    assert team.campaign.revise(revision_file(team, old), "v2", dry_run=True)["changed"] > 0
    assert everything(team) == old


def test_a_revision_is_recorded_once(played):
    team, _, old = played
    assert [team.campaign.revise(revision_file(team, old), "v2")["revision"] for _ in range(2)] == [1, None]


def test_a_revision_outlasts_old_files(played):
    team, rows, old = played
    team.campaign.revise(revision_file(team, old), "v2")
    new = everything(team)
    team.deliver(team.answered(rows)[::-1], annotator="late")
    assert everything(team) == new != old


def test_a_revision_is_undone_and_stays_in_the_past(played):
    team, _, old = played
    team.campaign.revise(revision_file(team, old), "v2")
    new = everything(team)
    commit = team.campaign.history()["commits"][-1]["commit"]
    assert team.campaign.undo().items() >= {"revision": 1, "guideline": "original"}.items()
    assert (everything(team), everything(team, commit=commit)) == (old, new)


def test_undo_is_refused_with_nothing_to_undo(played):
    cli("undo", played[0].location).refused("no such revision")


def test_the_relabel_queue_finds_what_will_change(played):
    team, _, old = played
    sample = dict(list(old.items())[:150])
    assert team.campaign.revise(revision_file(team, sample), "v2")["outdated"] == len(old) - 150
    rows = team.rows(team.campaign.relabel(60)["batch"])
    assert all(joined(row["suggestion"]) != row["suggestion"] == old[row["text"]] for row in rows)
    assert not texts(team.rows(team.campaign.relabel(60)["batch"])) & (texts(rows) | sample.keys())


def test_a_relabel_batch_is_answered_or_cancelled(played):
    team, _, old = played
    team.campaign.revise(revision_file(team, dict(list(old.items())[:150])), "v2")
    rows, _ = (team.rows(team.campaign.relabel(60)["batch"]) for _ in range(2))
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
    team = team(model="perceptron", expire_after_rounds=2, keep_at_least=100)
    assert not team.campaign.status()["warnings"]
    team.play()
    assert "expire" in team.campaign.status()["warnings"][0]
    team.play(2)
    assert [evaluation.points[0].trained_on for evaluation in Store(str(team.location)).evaluations] == [300, 320, 100]
    assert len(team.labels(set="training")) == 360


def test_relabelling_lasts_as_long_as_its_guideline(played):
    team, bought, old = played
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


def test_a_label_bought_under_an_undone_guideline_can_be_mended(played):
    team, _, old = played
    team.campaign.revise(revision_file(team, old), "v2")
    [later, *_] = team.play()
    team.campaign.undo()
    team.campaign.revise(team.file([{"tokens": list(later["text"])}]), "original")
    assert team.labels()[later["text"]] == "|".join(later["text"])
