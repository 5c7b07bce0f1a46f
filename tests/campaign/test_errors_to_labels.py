"""A wrong cut in production finds its way into the campaign: as the lead's own label, or as a word to ask about."""

from collections import Counter

import pytest
from annotators import texts
from support import INLINE, cli, jsonl

import rayal
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.wanted_words import waiting_words

FIX = "ร้านกาแฟดอยช้าง|เปิด|สาขา|ใหม่"


def added(team, *lines, **options):
    return team.deliver([{"segmented": line} for line in lines], add=True, **options)


def test_an_added_label_is_stored_and_learnt(team):
    team = team()
    assert added(team, FIX) == {"accepted": 1}
    assert FIX in team.labels(set="training").values()
    assert rayal.train(campaign=team.location, compute=INLINE).segment(FIX.replace("|", "")) == FIX.split("|")


def test_adding_a_label_again_changes_nothing(team):
    team = team()
    added(team, FIX)
    commits = len(team.campaign.history()["commits"])
    assert added(team, FIX) == {"unchanged": 1}
    assert len(team.campaign.history()["commits"]) == commits


def test_an_added_label_can_be_added_again_with_another_cut(team):
    team = team()
    other = FIX.replace("ร้าน", "ร้าน|")
    added(team, FIX)
    added(team, other)
    assert team.labels(set="training")[FIX.replace("|", "")] == other


def test_undo_takes_an_added_label_back(team):
    team = team()
    before = team.labels(set="training")
    added(team, FIX)
    team.campaign.undo()
    assert team.labels(set="training") == before


def test_a_dry_run_adds_nothing(team):
    team = team()
    assert added(team, FIX, dry_run=True) == {"accepted": 1}
    assert FIX not in team.labels(set="training").values()


def test_an_added_label_costs_nothing(team):
    team = team(price_per_sentence=2)
    added(team, FIX)
    assert team.campaign.status()["spent"]["sentences"] == 0


def test_a_sentence_that_was_added_is_never_bought(plain, gold, tmp_path):
    lines = list(gold)[:60]
    team = plain(pool=lines, model="perceptron")
    assert added(team, *(gold[line] for line in lines[:20])) == {"accepted": 20}
    bought = texts(team.play(2))
    assert len(bought) > 20
    assert not bought & {*lines[:20]}


def test_an_annotators_answer_cannot_be_added(team):
    team = team()
    result = team.campaign.ingest(team.file(team.answered(team.rows()[:1])), add=True)
    assert (result["accepted"], "Leave out --add" in result["notes"][0]) == (0, True)


def test_a_test_sentence_cannot_be_added_inside_a_longer_one(team, corpus):
    longest = max(corpus.test, key=lambda label: len(label.text))
    assert added(team(), "|".join([*longest.tokens, " ", FIX])) == {"rejected": 1}


def test_ingest_and_revise_both_point_to_add(team):
    team = team()
    file = team.file([{"segmented": FIX}])
    assert "ingest --add" in cli("ingest", team.location, file).err
    cli("revise", team.location, file).refused("ingest --add")


def test_add_needs_files(team):
    cli("ingest", team().location, "--add").refused("--add needs files")


@pytest.fixture(scope="module")
def word(corpus):
    """A word that a few dozen of the pool's rows hold."""
    rows = Counter(word for _, label in corpus.pool for word in set(label.tokens) if len(word) > 5)
    return min((word for word in rows if rows[word] >= 20), key=lambda word: (rows[word], word))


def test_the_batch_also_asks_about_a_word(team, word):
    team = team()
    rows = jsonl(cli("round", team.location, "--word", word, "--inline", "--json").json["batch"])
    assert len(rows) == len(texts(rows)) == 25
    assert sum(word in row["text"] for row in rows) >= 5


def test_a_word_waits_for_the_next_batch_and_is_asked_about_once(team, word):
    team = team()
    rows = team.rows()
    assert word in cli("round", team.location, "--word", word, "--inline").err
    team.deliver(team.answered(rows))
    assert [len(team.play()), len(team.play())] == [25, 20]


def test_a_word_is_asked_about_in_stretches(team, word):
    team = team(partial=True)
    rows = jsonl(team.campaign.round(word=word, compute=INLINE)["batch"])
    assert sum(word in row["stretch"] for row in rows) >= 5


def test_a_word_stays_within_the_budget(team, word):
    team = team(budget=12)
    rows = jsonl(team.campaign.round(word=[word], compute=INLINE)["batch"])
    assert (len(rows), sum(word in row["text"] for row in rows) >= 5) == (12, True)


def test_a_word_that_the_pool_lacks_is_said_to_be_missing(team):
    assert "no new row with ดอยช้าง" in cli("round", team().location, "--word", "ดอย|ช้าง", "--inline").err


def test_a_word_that_the_budget_has_no_room_for_goes_on_waiting(team, word):
    team = team(budget=5)
    other = word[:3]
    log = cli("round", team.location, "--word", word, "--word", other, "--inline").err
    assert f"The budget left no room for {other}." in log
    assert waiting_words(Store.open(team.campaign.url)) == [other]


def test_an_added_label_is_obeyed_when_train_is_given_more_files(team):
    team = team()
    added(team, FIX)
    model = rayal.train(campaign=team.location, words=["ร้าน", "กาแฟ", "ดอย", "ช้าง"], compute=INLINE)
    assert model.segment(FIX.replace("|", "")) == FIX.split("|")
