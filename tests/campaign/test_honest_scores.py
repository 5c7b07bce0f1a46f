"""No model is scored on text that it, or any base under it, has learnt."""

import random
from dataclasses import replace

import pytest
from annotators import texts
from support import INLINE, write_pool

import rayal
from rayal.campaign import creation
from rayal.campaign.log.store import Store
from rayal.text.seen import Seen


def trained(labels, validation, **options):
    return rayal.train(labels, validation, replicas=1, compute=INLINE, **options)


@pytest.fixture(scope="module")
def sets(corpus):
    """Lists of tokens: what a base learns, what it does not, and a validation set."""
    words = sorted({word for sentence in corpus.train for word in sentence.tokens if not word.isascii()})
    chance = random.Random(0)
    labels = [chance.choices(words, k=12) for _ in range(450)]
    return labels[:200], labels[200:400], labels[400:]


@pytest.fixture(scope="module")
def base(sets, tmp_path_factory):
    path = tmp_path_factory.mktemp("base") / "base.safetensors"
    trained(sets[0], sets[2], out=path)
    return path


def joined(labels):
    return {"".join(tokens) for tokens in labels}


def test_a_campaign_buys_nothing_that_its_base_has_learnt(plain, sets, base, tmp_path):
    pool = write_pool(tmp_path / "pool.parquet", sorted(joined(sets[0] + sets[1])))
    team = plain(pool=pool, base=base)
    team.gold = {"".join(tokens): "|".join(tokens) for tokens in sets[0] + sets[1]}
    assert not texts(team.play(3)) & joined(sets[0])


def test_a_campaign_is_not_tested_on_what_its_base_has_learnt(team, sets, base):
    team = team(base=base, test=sets[0][:50] + sets[1][:30])
    team.round()
    assert team.campaign.status()["test_sentences"] == 30


@pytest.mark.parametrize("part", ["validation", "test"])
def test_a_held_out_set_that_the_base_has_learnt_whole_is_refused(team, sets, base, part):
    with pytest.raises(rayal.InputError, match=f"every sentence of the {part} set.*leave --{part} out"):
        team(base=base, **{part: sets[0][:50]})


def test_a_model_remembers_what_its_bases_learnt(sets, base, tmp_path):
    trained(sets[1][:10], sets[2], base=base, out=tmp_path / "second")
    trained(sets[1][10:20], sets[2], base=tmp_path / "second", out=tmp_path / "third")
    assert rayal.evaluate(tmp_path / "third", sets[0] + sets[1]).trained_on == 220


def test_a_base_is_not_validated_on_what_it_has_learnt(sets, base):
    with pytest.raises(rayal.InputError, match="trained on every validation sentence"):
        trained(sets[1], sets[0][:50], base=base)


def test_a_sentence_that_was_learnt_inside_a_longer_row_is_not_scored(sets):
    rows = [[*first, " ", *second] for first, second in zip(sets[0][:100], sets[0][100:], strict=True)]
    model = trained(rows, sets[2])
    scores = rayal.evaluate(model, sets[0] + sets[1])
    assert (scores.trained_on, scores.word_f1) == (200, rayal.evaluate(model, sets[1]).word_f1)


def test_a_package_is_tested_only_on_new_sentences(sets, base, tmp_path):
    tested = rayal.package(base, tmp_path, name="honest", format="onnx", test=sets[0] + sets[1])["test"]
    assert (tested["sentences"], tested["word_f1"]) == (200, pytest.approx(rayal.evaluate(base, sets[1]).word_f1))


def test_a_package_is_not_tested_on_its_training_set(sets, base, tmp_path):
    with pytest.raises(rayal.InputError, match="every sentence of --test"):
        rayal.package(base, tmp_path / "dist", name="honest", test=sets[0])
    assert not (tmp_path / "dist").exists()


def test_no_bought_row_holds_a_held_out_sentence_or_stands_in_one(plain, sets, tmp_path):
    titles = ["|".join(tokens) for tokens in sets[0]]
    posts = [f"{title}| |{'|'.join(tokens)}" for title, tokens in zip(titles, sets[1], strict=True)]
    gold = {line.replace("|", ""): line for line in titles + posts}
    team = plain(pool=write_pool(tmp_path / "pool.parquet", list(gold)))
    team.gold = gold
    team.play(4)
    ledger = Store.open(team.campaign.url).ledger()
    held_out = [label.text for label in ledger.labels("test") + ledger.labels("validation")]
    assert held_out
    assert not [entry for entry in ledger.training() for text in held_out if text in entry.text or entry.text in text]


def test_the_training_export_holds_no_test_sentence(team, sets):
    holder = [*sets[1][0], " ", *sets[1][100]]
    team = team(train=[*sets[0], sets[1][1], holder], test=sets[1][:50])
    assert set(team.labels(set="training")) == joined(sets[0])
    assert len(team.labels(set="seed")) == 202


def test_an_old_base_is_not_scored_on_validation_sentences_that_it_learnt(sets, base):
    old_base = replace(rayal.load(base), seen=Seen())
    model = trained(sets[1][:100], sets[0][:50] + sets[2], base=old_base)
    assert model.training["accuracy"]["sentences"] == len(sets[2])


def test_a_campaign_whose_base_has_seen_its_test_set_goes_on_and_says_so(team, sets, base, monkeypatch):
    monkeypatch.setattr(creation, "_check_held_out", lambda *_: None)  # release 0.3.0 started such campaigns
    team = team(base=base, test=sets[0][:50], target_f1=0.5)
    team.play(2)
    assert team.round()["status"] == "selected"
    assert "regime --test" in " ".join(team.campaign.report(compute=INLINE)["warnings"])


def test_domains_are_scored_without_what_the_base_has_seen(team, sets, base):
    seen = [{"tokens": tokens, "domain": "old"} for tokens in sets[0][:50]]
    new = [{"tokens": tokens, "domain": "new"} for tokens in sets[1][:30]]
    team = team(base=base, test=seen + new)
    team.round()
    domains = team.campaign.report(half_samples=0, compute=INLINE)["f1_by_domain"]
    assert {name: domain["sentences"] for name, domain in domains.items()} == {"new": 30}


def test_a_label_that_was_left_out_of_training_is_not_bought_again(sets, tmp_path):
    holder = [*sets[2][0], " ", *sets[1][0]]
    pool = write_pool(tmp_path / "pool.parquet", sorted(joined([holder, *sets[1][1:20]])))
    batch = rayal.select(pool, scorer=trained([*sets[0], holder], sets[2]), n=20, guards=False, compute=INLINE)
    assert set(batch.table["text"].to_pylist()) == joined(sets[1][1:20])
