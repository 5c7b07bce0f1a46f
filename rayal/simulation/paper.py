"""Replays the paper's live experiment as a real campaign, whose simulated annotator answers from gold labels.

The perceptron chooses the first rounds (figure 1a), and the network is then trained on the same sentences (1b). The
guideline changes, the old labels are revised, the test set grows, and the network chooses the later rounds (2).
"""

import json
import logging
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypedDict

import numpy as np
import pyarrow as pa

from rayal.campaign import settings_file
from rayal.campaign.corrections.regimes import start_regime
from rayal.campaign.corrections.revision import revise
from rayal.campaign.creation import create
from rayal.campaign.curves.series import Series, grouped
from rayal.campaign.intake.intake import Intake
from rayal.campaign.labels.ledger import ARMS, PARTS
from rayal.campaign.log.events import Reevaluated, RegimeStarted, Revised
from rayal.campaign.log.store import Store
from rayal.campaign.log.upkeep import collect_garbage
from rayal.campaign.model.round_pool import campaign_runner
from rayal.campaign.rounds.past import reevaluate
from rayal.campaign.rounds.round import run_round
from rayal.campaign.settings import CampaignSettings
from rayal.errors import InputError, RayalError
from rayal.execution.executor import Compute
from rayal.formats.reader import ReadOptions
from rayal.formats.tables import parquet
from rayal.formats.text import pipe
from rayal.simulation.settings import Scenario
from rayal.stats.gains import PaperGains, paper_gains
from rayal.storage import files
from rayal.storage.blobs import sha256
from rayal.storage.values import digest
from rayal.text.folded_keys import folded_keys
from rayal.text.packed import Packed
from rayal.text.sentence import Sentence

log = logging.getLogger(__name__)

_REVISED_SHARE = 0.4


class FigurePoint(TypedDict):
    """One arm's test word F1, and how much it had bought."""

    sentences: int
    code_points: int
    word_f1: float


class PaperFigure(TypedDict):
    """One of the paper's figures: each arm's curve, and the gains in each unit."""

    model: str
    curves: dict[str, list[FigurePoint]]
    gains: dict[str, PaperGains]


class PaperResult(TypedDict):
    """What the replay found. The figures are keyed by their numbers in the paper."""

    settings: dict[str, int]
    revised_share: float
    test_sentences: int
    figures: dict[str, PaperFigure]


def replay(labels: dict[str, list[Sentence]], scenario: Scenario, out: str, compute: Compute | None) -> PaperResult:
    """Play the campaign. Each step looks at it first, so a rerun goes on from where the last one stopped."""
    further_test, pool = _split(labels, scenario)
    gold = {sentence.text: sentence for sentence in pool}
    guideline = Guideline.touching(labels["train"], _REVISED_SHARE)
    settings = _settings_for(scenario, out)
    store = _opened(labels, list(gold), scenario, settings, out)

    if not any(store.events(Revised)):
        _play(store, settings, scenario.rounds_before, gold.__getitem__, compute)
        if not any(store.events(Reevaluated)):
            reevaluate(store, "feedforward", False, None, compute)
        revised = [guideline.apply(label) for part in PARTS for label in store.ledger().labels(part)]
        revise(store, _saved(out, "revision", revised), "compounds", ReadOptions("pipe"), False)
    if not any(store.events(RegimeStarted)):
        test_files = _saved(out, "more-test", list(map(guideline.apply, further_test))) if further_test else []
        start_regime(store, test_files, ReadOptions("pipe"))
    on_network = settings.model_copy(update={"model": "feedforward"})
    all_rounds = scenario.rounds_before + scenario.rounds_after
    _play(store, on_network, all_rounds, lambda text: guideline.apply(gold[text]), compute)

    [revision] = store.events(Revised)
    with campaign_runner(store, compute) as runner:  # each figure is on the test labels of its own time
        figures = {
            name: _figure(Series(store, group, settings, runner, as_of=group[-1].based_on))
            for name, group in zip(("1a", "1b", "2"), grouped(store, store.evaluations), strict=True)
        }
    return {
        "settings": scenario.model_dump(),
        "revised_share": revision.changed / len(store.blobs.get_json(revision.labels_blob)),
        "test_sentences": store.tally["given"]["test"],
        "figures": figures,
    }


def _settings_for(scenario: Scenario, out: str) -> CampaignSettings:
    return CampaignSettings(
        pool=files.absolute(files.join(out, "inputs", "pool.parquet")),
        n=scenario.n,
        replicas=scenario.replicas,
        seed=scenario.seed,
        budget=sys.maxsize // 16,
        model="perceptron",
        suggestions=False,
        strategy="margin",
        control=True,
        teach=False,
        batch_format="jsonl",
    )


def _opened(
    labels: dict[str, list[Sentence]], pool: list[str], scenario: Scenario, settings: CampaignSettings, out: str
) -> Store:
    """Open the campaign of an earlier run with the same inputs, or else start it."""
    store = Store(files.join(out, "campaign"))
    stamp_url = files.join(out, "inputs", "stamp")
    stamp = digest([scenario, *(sha256(pipe.write(part)) for part in labels.values())]).encode()
    if store.history:
        if files.read(stamp_url) != stamp:
            raise InputError(f"{out}: this holds a run with other labels or settings. Name a new folder.")
        return store
    files.write(stamp_url, stamp)
    files.write(settings.pool, parquet.write_table(pa.table({"text": pool})))
    sets = {"seed": labels["train"], "validation": labels["validation"], "test": labels["test"]}
    create(store.url, settings, {part: _saved(out, part, sets[part]) for part in sets}, ReadOptions("pipe"))
    store.refresh()
    return store


def _saved(out: str, name: str, sentences: list[Sentence]) -> list[str]:
    """Write labels among the run's inputs, and return them as a list of files."""
    url = files.join(out, "inputs", f"{name}.txt")
    files.write(url, pipe.write(sentences))
    return [url]


def _split(labels: dict[str, list[Sentence]], scenario: Scenario) -> tuple[list[Sentence], list[Sentence]]:
    """Split the gold labels into later test labels and the pool. Neither holds a copy of anything else."""
    in_sets = [sentence for name in ("train", "validation", "test") for sentence in labels[name]]
    sentences = in_sets + random.Random(scenario.seed).sample(labels["gold"], len(labels["gold"]))
    _, first_rows = np.unique(folded_keys(Packed.of([sentence.text for sentence in sentences])), return_index=True)
    distinct = [sentences[row] for row in sorted(first_rows.tolist()) if row >= len(in_sets)]
    cut = max(scenario.test_size - len(labels["test"]), 0)
    if len(distinct) < cut + 2 * scenario.n * (scenario.rounds_before + scenario.rounds_after):
        raise InputError(f"{len(distinct):,} gold sentences are too few. Give more, or lower --test-size or -n.")
    return distinct[:cut], distinct[cut:]


def _play(
    store: Store, settings: CampaignSettings, rounds: int, answer: Callable[[str], Sentence], compute: Compute | None
) -> None:
    """Answer batches until there have been so many rounds. The budget is then spent, so the last only measures."""
    while True:
        budget = store.tally["spent"]["sentences"] if len(store.rounds) >= rounds else settings.budget
        toml = settings_file.to_toml(settings.model_copy(update={"budget": budget}))
        files.write(store.path(settings_file.FILE), toml.encode())
        result = run_round(store, compute)
        if result["status"] == "finished":
            break
        if result["status"] == "busy":
            raise RayalError(f"{store.url}: another process is running this scenario. Wait for it.")
        texts = [json.loads(line)["text"] for line in files.read(str(result["batch"])).splitlines()]
        Intake(store, ReadOptions("pipe")).take(f"gold-{result['round']}.txt", pipe.write(map(answer, texts)))
        collect_garbage(store, 0, dry_run=False)
    collect_garbage(store, 0, dry_run=False)


def _figure(series: Series) -> PaperFigure:
    curves: dict[str, list[FigurePoint]] = {arm: [] for arm in ARMS}
    for point in series.points:
        curves[point.arm].append(
            {"sentences": point.sentences, "code_points": point.code_points, "word_f1": point.word_f1}
        )
    gains = {
        unit: paper_gains(series.curve("active", unit), series.curve("passive", unit))
        for unit in ("sentences", "code_points")
    }
    return {"model": series.evaluations[0].model, "curves": curves, "gains": gains}


@dataclass(frozen=True)
class Guideline:
    """A guideline that joins these pairs of words wherever they meet."""

    compounds: frozenset[tuple[str, str]]

    @classmethod
    def touching(cls, labels: Sequence[Sentence], share: float) -> "Guideline":
        """Make a guideline with just enough compounds to change this share of the sentences."""
        holders = defaultdict(set)
        for row, sentence in enumerate(labels):
            for pair in pairwise(sentence.tokens):
                if not any(token.isspace() for token in pair):
                    holders[pair].add(row)
        compounds = []
        touched = set[int]()
        for pair, _ in Counter({pair: len(rows) for pair, rows in holders.items()}).most_common():
            if len(touched) >= share * len(labels):
                break
            compounds.append(pair)
            touched |= holders[pair]
        return cls(frozenset(compounds))

    def apply(self, sentence: Sentence) -> Sentence:
        """Label the sentence as this guideline would have it."""
        tokens = sentence.tokens
        joined = tokens[:1]
        for pair in pairwise(tokens):
            if pair in self.compounds:
                joined[-1] += pair[1]
            else:
                joined.append(pair[1])
        return Sentence.from_tokens(joined)
