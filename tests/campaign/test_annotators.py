import csv
import random

import numpy as np
import openpyxl
import pytest
from support import INLINE, cli

import rayal
from rayal.campaign.labels import updates
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.rows import gaps_to_text
from rayal.campaign.labels.tally import Tallier
from rayal.campaign.team.checks import check_rows
from rayal.campaign.team.far_off import far_off
from rayal.campaign.team.shares import share_out
from rayal.formats.text.pipe import from_pipe, to_pipe
from rayal.models.segmenter import predict
from rayal.stats.f1 import score
from rayal.text.ids import sentence_id
from rayal.text.packed import Packed, pack_gaps
from rayal.text.sentence import BREAK, Sentence

SLIPS = {"a": 0, "b": 0.0025, "c": 0.005, "careless": None, "slipping": 0.05}


def slipped(gaps, rate, dice):
    return bytes(gap ^ (dice.random() < rate) for gap in gaps)


@pytest.fixture
def known(corpus, gold):
    return gold | {sentence.text: to_pipe(sentence) for sentence in corpus.train}


@pytest.fixture(scope="module")
def simulate(corpus, scorer):
    """Gives everyone's figures after a batch. Someone who slips at a rate of None passes every suggestion."""
    gold = {s.text: s.gaps for s in [*corpus.train, *(s for _, s in corpus.pool)]}
    cuts = [cut for cut, _ in predict(scorer.model, list({s.text: 0 for _, s in corpus.pool}))]

    def play(slips, size, seed, checks=5, overlap=0.1, suggestions=True):
        ledger = Ledger()
        dice = random.Random(seed)
        batch = str(seed)
        seed_rows = [
            {"text": s.text, "gaps": gaps_to_text(s.gaps), "domain": None} for s in dice.sample(corpus.train, 20)
        ]
        updates.add_set(ledger, "seed", seed_rows, 0)
        rows = [
            {"text": s.text, "suggestion": gaps_to_text(s.gaps) if suggestions else None}
            | {"domain": None, "arms": ["active"], "issued": True}
            for s in dice.sample(cuts, size)
        ]
        share_out(rows, list(slips), overlap, batch)
        hidden = check_rows(ledger, list(slips), checks, batch, scorer if suggestions else None)
        updates.add_round(ledger, 1, rows, hidden)
        for identity, entry in ledger.all_issued():
            for name in entry.issue.annotators:
                gaps = entry.issue.suggestion if slips[name] is None else slipped(gold[entry.text], slips[name], dice)
                updates.add_answers(ledger, [{"id": identity, "gaps": gaps_to_text(gaps), "voter": name}], 0)
        return Tallier(ledger).tally()["people"]

    return play


def without_team(*rounds):
    """Everyone's figures after rounds with no team. A round gives each person's count of changed gaps in each row."""
    ledger = Ledger()
    for number, changes in enumerate(rounds, 1):
        for name, counts in changes.items():
            for place, count in enumerate(counts):
                text = f"{number} {name} {place}".ljust(41, "x")
                row = {"text": text, "suggestion": "0" * 40, "domain": None, "arms": ["active"], "issued": True}
                answer = {"id": sentence_id(text), "gaps": ("1" * count).ljust(40, "0"), "voter": name}
                updates.add_round(ledger, number, [row])
                updates.add_answers(ledger, [answer], 0)
    return Tallier(ledger).tally()["people"]


@pytest.mark.parametrize("size", [50, 300])
def test_the_careless_and_the_slipping_are_named_and_nobody_else(simulate, size):
    for seed in range(15):
        assert list(far_off(simulate(SLIPS, size, seed))) == ["careless", "slipping"]


def test_slips_are_found_without_suggestions(simulate):
    for seed in range(10):
        assert list(far_off(simulate(SLIPS | {"careless": 0}, 100, seed, suggestions=False))) == ["slipping"]


def test_a_careful_partner_is_not_blamed(simulate):
    for seed in range(10):
        people = simulate({"a": 0, "b": 0.005, "c": 0, "d": 0.05}, 80, seed, 0, 1, suggestions=False)
        assert list(far_off(people)) == ["d"]
        assert not far_off(simulate({"a": 0, "d": 0.05}, 80, seed, 0, 1, suggestions=False))


@pytest.mark.parametrize("size", [5, 50, 1000])
def test_a_careful_team_is_never_named(simulate, size):
    for seed in range(4):
        assert not far_off(simulate({"a": 0, "b": 0, "c": 0, "d": 0.005}, size, seed))


def test_two_careless_people_do_not_hide_each_other(simulate):
    assert list(far_off(simulate({"a": 0, "b": 0, "c": 0.005, "d": None, "e": None}, 50, 0))) == ["d", "e"]


def test_without_a_team_whoever_changes_nothing_is_named():
    named = far_off(without_team({"a": [2] * 71 + [0] * 29, "b": [0] * 100}))
    assert named == {"b": "changed 0 of 100 suggestions in round 1, where others changed 71 of 100"}
    assert not far_off(without_team({"a": [2] * 5 + [0] * 2, "b": [0] * 7}))


def test_people_are_compared_only_within_a_round():
    hard = [4] * 100
    easy = [1] * 5 + [0] * 95
    assert not far_off(without_team({"a": hard, "b": hard}, {"c": easy, "d": easy, "e": easy}))


def test_one_ruined_sentence_names_nobody():
    usual = [1, 0, 0, 0] * 5
    assert not far_off(without_team({"a": usual, "b": usual, "c": usual, "d": [40, *usual]}))


def test_a_team_is_named_retracted_and_as_good_as_a_clean_one(team, known, data, tmp_path):
    team = team(team=list(SLIPS), n=100)
    dice = random.Random(0)

    def answer(shares):
        for name, share in shares.items():
            rows = team.rows(share)
            for row in rows:
                gaps = slipped(from_pipe(known[row["text"]]).gaps, SLIPS[name] or 0, dice)
                row["segmented"] = "ok" if SLIPS[name] is None else to_pipe(Sentence(row["text"], gaps))
            team.deliver(rows)

    def word_f1(labels):
        (tmp_path / "bought.txt").write_text("\n".join(labels), "utf-8")
        files = [data / "train.txt", tmp_path / "bought.txt"]
        model = rayal.train(files, data / "validation.txt", replicas=1, compute=INLINE)
        return rayal.evaluate(model, data / "test.txt").word_f1

    answer(team.round()["shares"])
    assert list(team.campaign.status()["far_off"]) == ["careless", "slipping"]
    assert "--annotator slipping --dry-run" in cli("status", team.location).out
    redone = [team.campaign.retract(name)["shares"] for name in ("careless", "slipping")]
    assert team.campaign.status()["far_off"] == {}
    for shares in redone:
        answer({name: share for name, share in shares.items() if name != "slipping"})
    status = team.campaign.status()
    labels = team.labels()
    assert (status["far_off"], status["pending"]) == ({}, 0)
    assert word_f1(labels.values()) == pytest.approx(word_f1(known[text] for text in labels), abs=0.002)


def test_figures_and_pay(team, known, gold):
    team = team(
        team=["a", "b"], n=40, overlap=0.5, checks=2, price_per_sentence=2, price_per_code_point=0.5, currency="THB"
    )
    shares = {name: team.rows(share) for name, share in team.round()["shares"].items()}
    team.set(team='["A", "b", "new"]')
    dice = random.Random(0)
    shared = {row["text"] for row in shares["a"]} & {row["text"] for row in shares["b"]}
    skipped, left, noted = [row for row in shares["a"] if row["text"] not in shared][:3]
    answers_of_a = {
        row["text"]: Sentence(row["text"], slipped(from_pipe(known[row["text"]]).gaps, 0.02, dice))
        for row in shares["a"]
        if row not in (skipped, left)
    }
    done = [
        row | {"segmented": to_pipe(answers_of_a[row["text"]])} for row in shares["a"] if row["text"] in answers_of_a
    ]
    team.deliver([row | {"comment": "hard" if row["id"] == noted["id"] else ""} for row in done])
    team.deliver([skipped | {"segmented": "skip"}])
    team.deliver([row | {"segmented": known[row["text"]]} for row in shares["b"]])

    def word_f1(texts):
        right = pack_gaps([from_pipe(known[text]) for text in texts])
        return pytest.approx(
            score(Packed.of(texts), right, pack_gaps([answers_of_a[t] for t in texts]) == BREAK).word_f1
        )

    people = cli("annotators", team.location, "--json").json["annotators"]
    size = sum(map(len, [*answers_of_a, skipped["text"]]))
    pairs = sorted(shared & {*gold})
    assert people["a"] == people["a"] | {
        "rows": len(answers_of_a) + 1,
        "code_points": size,
        "gaps": size - len(answers_of_a) - 1,
        "skips": 1,
        "out": 1,
        "retracted": 0,
        "comments": 1,
        "unchanged": np.mean([r["segmented"] == r["suggestion"] for r in done if r["text"] in gold]),
        "compared": len(pairs),
        "word_f1_with_others": word_f1(pairs),
        "checks": 2,
        "word_f1_on_checks": word_f1(sorted(shared - {*gold})),
        "pay": 2 * (len(answers_of_a) + 1) + size / 2,
        "retracted_pay": 0,
        "far_off": team.campaign.status()["far_off"].get("a"),
    }
    assert (list(people), people["new"]["rows"], people["b"]["word_f1_on_checks"]) == (["a", "b", "new"], 0, 1)
    assert sum(person["pay"] for person in people.values()) == team.campaign.status()["delivered"]["money"]

    check = from_pipe(known[min(shared - {*gold})])
    mended = Sentence(check.text, bytes([1 - check.gaps[0]]) + check.gaps[1:])
    team.campaign.revise(team.file([{"segmented": to_pipe(mended)}]))
    assert team.campaign.annotators()["annotators"]["b"]["word_f1_on_checks"] < 1

    team.campaign.retract("a")
    after = team.campaign.annotators()["annotators"]["a"]
    assert (after["rows"], after["retracted"], after["pay"]) == (0, people["a"]["rows"], 0)
    assert after["retracted_pay"] == people["a"]["pay"]


def test_names_stay_text_and_unsigned_work_is_listed(team, tmp_path):
    team = team()
    name = "=1+1\x1b[2J"
    rows = team.answered(team.rows())
    team.deliver(rows[:3], annotator=name)
    team.deliver(rows[3:5])
    shown = cli("annotators", team.location, "--out", tmp_path / "pay.csv").out
    assert "(unsigned)" in shown
    assert "\x1b" not in shown
    with open(tmp_path / "pay.csv", encoding="utf-8-sig") as stream:
        sheet = [(row["annotator"][:5], row["rows"], row["out"]) for row in csv.DictReader(stream)]
    assert sheet == [("'=1+1", "3", "0"), ("", "2", str(len(rows) - 5))]
    team.campaign.annotators(tmp_path / "pay.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "pay.xlsx").active["A2"]
    assert (cell.value[:4], cell.data_type) == ("=1+1", "s")
    with pytest.raises(rayal.InputError, match="already exists"):
        team.campaign.annotators(tmp_path / "pay.xlsx")
