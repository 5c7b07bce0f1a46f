"""The coverage strategy, and partial annotation."""

import json
import math
from collections import Counter

import openpyxl
import pytest
from label_studio_sdk.label_interface import LabelInterface
from support import INLINE, cli, write_pool

import rayal
from rayal.campaign.log.store import Store
from rayal.formats.label_files import read_labels
from rayal.formats.pipe import from_pipe, to_pipe
from rayal.formats.reading import ReadOptions
from rayal.selection.pieces import pieces_of
from rayal.selection.worth import PAID
from rayal.stats.cost import CostModel
from rayal.text.folding import folded_keys
from rayal.text.ids import sentence_id
from rayal.text.packed import Packed
from rayal.text.sentence import UNKNOWN
from rayal.text.stretches import part_of


def test_coverage_equals_plain_greedy(corpus, scorer, gold, tmp_path):
    def gaps(text):
        """Each decision's context, the folded key of its piece, and the chance that it is wrong."""
        padded, packed = f"\0\0{text}\0\0", Packed.of([text])
        pieces = pieces_of(packed, scorer.model.logits(packed))
        words = folded_keys(pieces).repeat(pieces.lengths)
        logits = enumerate(scorer.logits(text))
        return [(padded[at : at + 6], words[at], 1 / (1 + math.exp(abs(z)))) for at, z in logits if z is not None]

    lines = {text: gaps(text) for text in sorted(list(gold)[:150], key=sentence_id)}
    counts = Counter(context for found in lines.values() for context, _, _ in found)
    lines = {text: [gap for gap in found if gap[2] > 1 / (1 + math.exp(7))] for text, found in lines.items()}
    labelled, bought = {context for sentence in corpus.train for context, _, _ in gaps(sentence.text)}, Counter()

    def worth(text):
        first = {context: (word, chance) for context, word, chance in reversed(lines[text])}
        values = (
            chance * counts[c] ** 0.75 * PAID ** ((c in labelled) + max(bought[c], bought[word]))
            for c, (word, chance) in first.items()
        )
        return sum(values) / CostModel().seconds(1, len(text), sum(chance for _, _, chance in lines[text]))

    pool = write_pool(tmp_path / "pool.parquet", list(lines))
    batch = rayal.select(pool, scorer=scorer, strategy="coverage", guards=False, n=12, compute=INLINE).table.to_pylist()
    for row in batch:
        best = max(lines, key=worth)
        assert (row["text"], -row["score"]) == (best, pytest.approx(worth(best), rel=0.02))
        found = lines.pop(best)
        bought.update({c for c, _, _ in found} | {word for _, word, chance in found if chance > 1 / (1 + math.exp(3))})


@pytest.mark.parametrize("strategy", ["margin", "coverage", "random"])
@pytest.mark.parametrize("quota", ["none", "equal"])
def test_a_batch_sized_in_code_points(data, scorer, strategy, quota):
    batch = rayal.select(
        data / "pool.parquet", scorer=scorer, strategy=strategy, code_points=3000, quota=quota, compute=INLINE
    )
    profile = batch.manifest["profiles"]["batch"]
    assert 2700 < profile["code_points"] <= 3000
    assert quota == "none" or abs(profile["domains"]["news"] - profile["domains"]["chat"]) <= 1


def answer(gold, row):
    return part_of(from_pipe(gold[row["text"]]), (row["stretch_start"], row["stretch_end"]))


def check_partial(labels, gold):
    for label in labels:
        known = [
            (ours, right)
            for ours, right in zip(label.gaps, from_pipe(gold[label.text]).gaps, strict=True)
            if ours != UNKNOWN
        ]
        assert 2 <= len(known) <= 76
        assert all(ours == right for ours, right in known)


@pytest.fixture(scope="module")
def stretches(data, scorer):
    return rayal.select(data / "pool.parquet", scorer=scorer, partial=True, n=30, compute=INLINE).table.to_pylist()


def test_a_stretch_is_shown_in_its_sentence(stretches):
    assert all(row["in_context"].replace("【", "").replace("】", "") == row["text"] for row in stretches)


def test_margins_stretch_holds_the_most_doubtful_gap(stretches, scorer):
    logits = [math.inf if z is None else abs(z) for z in scorer.logits(stretches[0]["text"])]
    assert stretches[0]["stretch_start"] <= logits.index(min(logits)) < stretches[0]["stretch_end"] - 1


@pytest.mark.parametrize("strategy", ["margin", "coverage"])
def test_partial_annotation_in_a_spreadsheet(data, scorer, gold, tmp_path, strategy):
    out = tmp_path / "batch.xlsx"
    rows = rayal.select(
        data / "pool.parquet", out, scorer=scorer, strategy=strategy, partial=True, n=30, compute=INLINE
    ).table.to_pylist()
    book = openpyxl.load_workbook(out)
    column = [cell.value for cell in book.active[1]].index("segmented") + 1
    for line, row in enumerate(rows, 2):
        right = to_pipe(answer(gold, row))
        book.active.cell(line, column, "ok" if right == row["suggestion"] else right)
    book.save(out)
    labels = read_labels([str(out)], ReadOptions())
    assert len(labels) == 30
    check_partial(labels, gold)
    training = ("--train", data / "train.txt", "--train", out, "--validation", data / "validation.txt", "--replicas", 1)
    assert cli("train", *training, "--out", tmp_path / "m", "--inline", "--json").json["sentences"] == 330


def test_partial_annotation_in_a_campaign_through_label_studio(team, gold, tmp_path):
    team = team(strategy="coverage", partial=True, batch_format="label-studio")
    batch = team.location / team.round()["batch"]
    interface, tasks = (
        LabelInterface(batch.with_name(f"{batch.name}.config.xml").read_text()),
        json.loads(batch.read_bytes()),
    )
    interface.validate()
    for task in tasks:
        assert interface.validate_prediction(task["predictions"][0])
        part = answer(gold, task["data"])
        task["annotations"] = [
            {"result": [{"value": {"start": a, "end": b, "text": part.text[a:b]}} for a, b in part.spans]}
        ]
    (team.location / "inbox/export.json").write_text(json.dumps(tasks))
    assert team.round()["inbox"]["accepted"] == len(tasks)
    active, passive = Store(str(team.location)).evaluations[-1].points
    assert active.gaps < passive.gaps / 2 == (passive.code_points - 20) / 2
    team.campaign.export(tmp_path / "active.kytea", arm="active", set="bought")
    check_partial(
        [label for label in read_labels([str(tmp_path / "active.kytea")], ReadOptions()) if label.is_partial], gold
    )
