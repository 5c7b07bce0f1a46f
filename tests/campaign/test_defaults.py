"""A campaign with no labels and no setting changed."""

import itertools
import re
import tomllib

import pytest
from annotators import NO_LABELS, Team, texts
from support import INLINE, cli, write_pool

import rayal
from rayal.campaign.log.store import Store
from rayal.campaign.rounds import draw
from rayal.campaign.sizes import HELD_OUT, HeldOutSet


@pytest.fixture(scope="module")
def played(data, gold, tmp_path_factory):
    """The campaign has had seven batches answered, and the eighth is out."""
    folder = tmp_path_factory.mktemp("defaults")
    team = Team(folder / "campaign", data, gold, folder, NO_LABELS | {"n": 150, "replicas": 2, "seed": 3})
    team.batches = [*(team.play() for _ in range(7)), team.rows()]
    return team


def test_the_defaults_are_coverage_the_page_and_no_control(data, tmp_path):
    cli("init", tmp_path / "c", "--pool", data / "pool.parquet")
    written = tomllib.loads((tmp_path / "c/campaign.toml").read_text("utf-8"))
    assert [written[key] for key in ("strategy", "batch_format", "control")] == ["coverage", "html", False]


@pytest.mark.parametrize(
    ("joined", "flags", "expected"),
    [(1, [], False), (4, [], True), (4, ["--no-partial"], False), (4, ["--strategy", "margin"], False)],
)
def test_stretches_are_asked_for_where_rows_are_long(gold, tmp_path, joined, flags, expected):
    lines = list(gold)
    pool = write_pool(tmp_path / "pool.parquet", [" ".join(lines[at : at + joined]) for at in range(0, 400, 4)])
    assert cli("init", tmp_path / "c", "--pool", pool, *flags, "--json").json["partial"] is expected


def test_the_first_batch_is_a_few_dozen_rows_as_init_says(played):
    assert 24 <= len(played.batches[0]) == played.made["first_batch"]["sentences"] <= 60


def test_rounds_grow_to_n(played):
    sizes = [len(rows) for rows in played.batches]
    assert sizes == sorted(sizes)
    assert sizes[-1] == 150


def test_every_batch_buys_some_validation_and_test_rows(played):
    for part, rows in itertools.product(("validation", "test"), played.batches[:-1]):
        assert 0 < len(texts(rows) & played.labels(set=part).keys()) < 0.2 * len(rows)


def test_the_held_out_sets_stop_growing(plain, monkeypatch):
    monkeypatch.setitem(HELD_OUT, "test", HeldOutSet(0.09, 400))
    team = plain()
    team.play(5)
    assert 300 < sum(map(len, team.labels(set="test"))) < 700


def test_a_given_set_is_never_added_to(plain, data):
    team = plain(test=data / "test.txt")
    assert not texts(team.play(3)) & team.labels(set="test").keys()


def test_one_model_is_reported_exported_and_trained(played, tmp_path):
    exported = played.campaign.export(tmp_path / "exported.safetensors")["path"]
    rayal.train(campaign=played.location, out=tmp_path / "trained", compute=INLINE)
    assert (tmp_path / "trained").read_bytes() == (tmp_path / "exported.safetensors").read_bytes()
    played.campaign.export(tmp_path / "test.txt", set="test")
    f1 = rayal.evaluate(exported, tmp_path / "test.txt").word_f1
    assert played.campaign.status()["word_f1"] == f1
    assert f"{f1:.3f}" in played.campaign.report(half_samples=0, compute=INLINE)["summary"]["accuracy"]["detail"]


def test_that_model_chooses_and_suggests(played, tmp_path):
    store = Store(str(played.location))
    latest = store.rounds[-1]
    assert latest.scorer_blob == latest.evaluation.current.model_blob
    model = rayal.load(played.campaign.export(tmp_path / "model.safetensors")["path"])
    chosen = texts(store.blobs.get_json(latest.sentences_blob))
    rows = [row for row in played.batches[-1] if row["text"] in chosen]
    assert [row["suggestion"] for row in rows] == ["|".join(model.segment(row["text"])) for row in rows] != []


def test_a_flag_of_train_replaces_the_campaigns_setting(played, tmp_path):
    trained = cli(
        "train", "--campaign", played.location, "--replicas", 10, "--out", tmp_path / "m", "--inline", "--json"
    )
    assert (len(trained.json["replicas"]), trained.json["seed"]) == (10, 3)


def test_beside_a_control_the_model_learns_from_both_arms(experiment, tmp_path):
    team = experiment()
    bought = len(team.play())
    team.round()
    assert team.campaign.status()["trained_on"] == 300 + bought


def test_the_curve_is_one_curve_on_todays_test_labels(played, tmp_path):
    played.campaign.export(tmp_path / "test.txt", set="test")
    first = played.campaign.export(tmp_path / "first.safetensors", as_of=0)["path"]
    [series] = played.campaign.report(half_samples=0, compute=INLINE)["series"]
    assert len(series["points"]) == 7
    assert series["points"][0]["word_f1"] == rayal.evaluate(first, tmp_path / "test.txt").word_f1


def test_a_mended_test_label_does_not_turn_the_stop_rule_off(team):
    team = team(half_samples=0, price_per_sentence=10, value_per_f1_point=1e12)
    team.play(3)
    team.set(value_per_f1_point=1)
    text = next(iter(team.labels(set="test")))
    team.campaign.revise(team.file([{"segmented": "|".join(text.partition(text[3])[:2]) + text.partition(text[3])[2]}]))
    assert team.round()["status"] == "finished"


def test_a_handful_of_test_rows_cannot_meet_a_target(plain):
    team = plain(target_f1=0.9)
    team.play()
    assert team.round()["status"] == "selected"
    assert Store.open(team.campaign.url).evaluations[-1].current.word_f1 > 0.9


def test_a_model_too_weak_to_choose_draws_at_random(plain, tmp_path, monkeypatch):
    weak = plain(tmp_path / "weak")
    random = plain(tmp_path / "random", strategy="random")
    monkeypatch.setattr(draw, "can_choose", lambda _: False)
    assert weak.play(2) == random.play(2)


def test_labels_that_a_trivial_rule_explains_do_not_stop_the_campaign(plain, gold):
    team = plain()
    team.gold = {text: "|".join(re.findall(".[\u0e31\u0e33-\u0e3a\u0e47-\u0e4e]*", text)) for text in gold}
    team.play(2)
    assert team.round()["status"] == "selected"


def test_checks_come_from_bought_labels_once_the_seed_has_none(plain):
    team = plain(team=["a", "b", "c"], overlap=0.5, checks=50, n=40)
    team.play(4)
    ledger = Store(str(team.location)).ledger()
    assert {entry.text for entry in ledger.checks.values()} & {entry.text for entry in ledger.bought.values()}


def test_a_round_advises_settings_and_no_flag_that_it_lacks(team, gold, tmp_path):
    pool = write_pool(tmp_path / "pool.parquet", [*list(gold)[:80], *(f"https://example.org/{n}" for n in range(40))])
    log = cli("round", team(pool=pool).location, "--inline").err
    assert "`junk_filter = false`" in log
    assert "--" not in log


def test_an_error_of_a_round_names_the_setting(team):
    team = team()
    team.set(text_column='"words"')
    cli("round", team.location, "--inline").refused("`text_column`", "campaign.toml")


def test_the_first_batch_can_be_cancelled_after_a_later_round(plain):
    team = plain(min_returned=0.5)
    team.deliver(team.answered(team.rows()[3:]))
    later = team.rows()
    assert team.campaign.cancel(0) == {"round": 0, "cancelled": 3}
    assert team.campaign.status()["pending"] == len(later)


def test_the_first_batch_can_be_written_again(plain, tmp_path):
    team = plain()
    first = team.play()
    team.round()
    assert team.rows(team.campaign.export(tmp_path / "again.jsonl", batch=0)["path"]) == first
