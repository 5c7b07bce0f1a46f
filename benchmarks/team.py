"""Measure whom `status` names among five simulated annotators, and the word F1 that retracting them restores.

One annotator passes every suggestion, one slips at 5% of gaps, and three slip at 0%, 0.25% and 0.5%.
"""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from measure import corpus

import rayal
from rayal.campaign.labels import decisions, updates
from rayal.campaign.labels.ledger import Ledger, Retraction
from rayal.campaign.labels.rows import AnswerRow, RoundRow, SetRow, gaps_to_text
from rayal.campaign.labels.tally import Tallier
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.checks import check_rows
from rayal.campaign.team.far_off import far_off
from rayal.campaign.team.shares import share_out
from rayal.demo import synthetic
from rayal.execution.runner import running
from rayal.models.segmenter import Segmenter, evaluate, predict
from rayal.models.spec import TrainingSet
from rayal.pipeline.replicas import Trainer
from rayal.settings.training import Training
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

SLIPS = {"a": 0.0, "b": 0.0025, "c": 0.005, "careless": 0.0, "slipping": 0.05}
DEFAULTS = CampaignSettings(pool="")
TRIALS = 200


def train(labels: Sequence[Sentence], validation: Sequence[Sentence]) -> Segmenter:
    with running(rayal.Compute(inline=True)) as runner:
        return Trainer(TrainingSet(labels, None), validation, Training(replicas=1), runner).scorer()


def play(seed: Sequence[Sentence], batch: Sequence[Sentence], model: Segmenter | None, trial: int) -> Ledger:
    """Issue the batch to the team, and record their answers."""
    ledger = Ledger()
    dice = random.Random(trial)
    name = f"trial {trial}"
    seed_rows = [SetRow(text=s.text, gaps=gaps_to_text(s.gaps), domain=None, file="", line=0) for s in seed]
    updates.add_set(ledger, "seed", seed_rows, 0)
    rows = [RoundRow(text=s.text, suggestion=None, domain=None, arms=["passive"], issued=True) for s in batch]
    for row, (cut, _) in zip(rows, predict(model.model, [s.text for s in batch]) if model else (), strict=False):
        row["suggestion"] = gaps_to_text(cut.gaps)
    share_out(rows, list(SLIPS), DEFAULTS.overlap, name)
    updates.add_round(ledger, 1, rows, check_rows(ledger, list(SLIPS), DEFAULTS.checks, name, model))
    gold, answers = {s.text: s.gaps for s in (*seed, *batch)}, []
    for identity, entry in ledger.all_issued():
        for person in entry.issues[0].annotators:
            passed = entry.issues[0].suggestion if person == "careless" else None
            gaps = passed or slipped(gold[entry.text], SLIPS[person], dice.random)
            answers.append(AnswerRow(id=identity, gaps=gaps_to_text(gaps), voter=person))
    updates.add_answers(ledger, answers, 0)
    return ledger


def slipped(gaps: bytes, rate: float, draw: Callable[[], float]) -> bytes:
    return bytes(gap ^ (draw() < rate) for gap in gaps) if rate else gaps


def naming(title: str, seed: Sequence[Sentence], pool: Sequence[Sentence], model: Segmenter) -> None:
    """Without suggestions there is nothing to pass, so the careless annotator works as a careful one."""
    for size in (50, 200, 1000):
        for suggester in (model, None):
            named = Counter[str]()
            for trial in range(TRIALS):
                dice = random.Random(trial)
                ledger = play(dice.sample(seed, 30), dice.sample(pool, size), suggester, trial)
                suspects = {*far_off(Tallier(ledger).tally()["people"])}
                named.update(suspects)
                named["careful"] += bool(suspects - {"slipping", "careless" if suggester else ""})
            careless = named["careless"] if suggester else ""
            cells = (title, size, "on" if suggester else "off", careless, named["slipping"], named["careful"])
            print("|", " | ".join(map(str, cells)), "|", flush=True)


def recovery(sets: Mapping[str, Sequence[Sentence]], pool: Sequence[Sentence], model: Segmenter) -> None:
    """The emptied rows are answered again by the careful three, who also make up the clean team."""
    dice = random.Random(0)
    batch = dice.sample(pool, 2000)
    ledger = play(sets["seed"], batch, model, 0)

    def careful(sentence: Sentence) -> Sentence:
        return Sentence(sentence.text, slipped(sentence.gaps, SLIPS[dice.choice("abc")], dice.random))

    teams = {"A clean team": list(map(careful, batch)), "As delivered": ledger.labels("bought")}
    for name in (named := far_off(Tallier(ledger).tally()["people"])):
        decisions.retract(ledger, Retraction(name, None))
    entries = zip(ledger.bought.values(), batch, strict=True)
    teams[f"After retracting {' and '.join(named)}"] = [entry.label or careful(gold) for entry, gold in entries]
    print("\n| Labels | Test word F1 |\n| --- | --- |")
    for title, labels in teams.items():
        trained = train([*sets["seed"], *labels], sets["validation"])
        print(f"| {title} | {evaluate(trained.model, sets['test']).word_f1:.4f} |", flush=True)


def usable(sentences: Sequence[Sentence]) -> list[Sentence]:
    """The distinct sentences that leave something to decide, as in a batch."""
    distinct = list({s.text: s for s in sentences}.values())
    trivial = Packed.of([s.text for s in distinct]).undecidable()
    return [s for s, is_trivial in zip(distinct, trivial, strict=True) if not is_trivial]


def main() -> None:
    toy = synthetic.corpus()
    tud = usable(corpus("ud-thai-tud/th_tud-ud-train.conllu"))
    best = {name: corpus(f"best/{name}.txt") for name in ("seed", "validation", "test")}
    worlds = {
        "synthetic": (toy.train, toy.validation, [s for _, s in toy.pool]),
        "UD Thai TUD": (tud[:1000], corpus("ud-thai-tud/th_tud-ud-dev.conllu"), tud[1000:]),
        "BEST": (best["seed"], best["validation"], corpus("best/pool-news.txt.xz")),
    }
    print(f"Of {TRIALS} first batches, how many name each annotator:\n")
    print("| Corpus | Sentences | Suggestions | Careless | Slipping | Anyone careful |\n" + "| --- " * 6 + "|")
    for title, (seed, validation, everything) in worlds.items():
        model = train(seed, validation)
        known = {s.text for s in seed}
        pool = [s for s in usable(everything) if s.text not in known]
        naming(title, seed, pool, model)
    recovery(best, pool, model)


if __name__ == "__main__":
    main()
