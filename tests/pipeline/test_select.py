import hashlib
import itertools
import json
import lzma
import math
import random
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest
from support import INLINE, cli, jaccard, jsonl, write_pool

import rayal
from rayal.pipeline.replicas import Trainer
from rayal.text.ids import sentence_id
from rayal.workflows.manifest import Manifest


@pytest.fixture(scope="module")
def lines(corpus):
    return [sentence.text for _, sentence in corpus.pool]


def select(pool, scorer, **options):
    return rayal.select(pool, scorer=scorer, **{"n": 50, "compute": INLINE} | options)


def texts(batch):
    return batch.table["text"].to_pylist()


@pytest.mark.parametrize("penalty", [0, 1, 3.3])
def test_no_guards_is_the_papers_formula(scorer, lines, tmp_path, penalty):
    def score(text):
        logits = [z for z in scorer.logits(text) if z is not None]
        best = math.prod(1 / (1 + math.exp(-abs(z))) for z in logits)
        margin = best - best * math.exp(-min(map(abs, logits)))
        return math.log(margin * len(scorer.segment(text)) ** penalty)

    distinct = [*lines[:400], lines[0] + " ", "http://example.org/a", "กา"]
    pool = write_pool(tmp_path / "pool.parquet", distinct * 2)
    batch = select(pool, scorer, guards=False, length_penalty=penalty)
    assert texts(batch) == sorted(distinct, key=lambda text: (score(text), sentence_id(text)))[:50]
    assert batch.table["score"].to_pylist() == pytest.approx([score(text) for text in texts(batch)])


@pytest.mark.parametrize("strategy", ["margin", "coverage", "random"])
def test_the_batch_is_the_same_for_any_sharding_and_order(scorer, lines, tmp_path, strategy):
    rows = [(text, domain, [len(domain)]) for text in lines[:900] for domain in ("a", "bb")]
    batches = []
    for layout, (parts, group, shard_bytes) in enumerate([(1, None, 1 << 30), (3, 400, 9000), (7, 37, 50_000)]):
        random.Random(layout).shuffle(rows)
        for part in range(parts):
            text, domain, extra = map(list, zip(*rows[part::parts], strict=True))
            write_pool(tmp_path / f"{layout}/{part}.parquet", text, group, domain=domain, extra=extra)
        batches.append(select(tmp_path / str(layout), scorer, strategy=strategy, shard_mib=shard_bytes / 2**20))
    assert batches[0].table == batches[1].table == batches[2].table
    assert batches[0].manifest["left_out"] == batches[1].manifest["left_out"]


@pytest.fixture
def with_known(corpus, lines, tmp_path):
    known = [sentence.text for sentence in corpus.train[:50] + corpus.validation[:50]]
    return known, write_pool(tmp_path / "pool.parquet", known + [f"\u200b{text} " for text in known] + lines[:60])


def test_known_sentences_and_their_copies_are_never_selected(scorer, lines, with_known):
    batch = select(with_known[1], scorer, n=200)
    assert set() < set(texts(batch)) <= set(lines)
    assert batch.manifest["left_out"]["known"] == 100


def test_known_sentences_stay_out_even_with_no_guards(scorer, with_known):
    known, pool = with_known
    assert not set(texts(select(pool, scorer, n=200, guards=False))) & set(known)


def test_a_flood_of_near_duplicates_still_gives_a_full_batch(scorer, lines, tmp_path, caplog):
    doubtful = max(texts(select(write_pool(tmp_path / "clean.parquet", lines), scorer, length_penalty=0))[:5], key=len)
    endings = ["".join(letters) for letters in itertools.permutations("กขคงจนมรลว", 3)]
    pool = write_pool(tmp_path / "pool.parquet", lines + [doubtful + ending for ending in endings])
    with caplog.at_level("INFO", "rayal"):
        chosen = texts(select(pool, scorer, length_penalty=0, max_length="off"))
    assert "scanning again" in caplog.text
    assert len(chosen) == 50
    assert max(jaccard(a, b) for a, b in itertools.combinations(chosen, 2)) < 0.7


def test_a_folder_of_earlier_batches_is_excluded(data, scorer, tmp_path):
    bought = []
    for name in ("1.parquet", "2.jsonl", "3.xlsx", "4.txt", "5.json", "6.csv", "7.doccano.jsonl", "8.jsonl"):
        bought += texts(select(data / "pool.parquet", scorer, out=tmp_path / name, exclude=tmp_path, n=20))
    assert len(set(bought)) == 160


def test_random_needs_no_labels_and_no_guard_applies(tmp_path):
    distinct = ["ab", "http://example.org", "ข้อ 1", "ข้อ 2", "ก" * 5000]
    pool = write_pool(tmp_path / "pool.parquet", distinct * 3)
    assert sorted(texts(select(pool, None, strategy="random", n=5))) == sorted(distinct)


def test_another_seed_draws_another_random_batch(data):
    first, second = (texts(select(data / "pool.parquet", None, strategy="random", seed=seed)) for seed in (0, 1))
    assert set(first) != set(second)


@pytest.fixture(scope="module")
def written(data, tmp_path_factory):
    """One run of the command, in a folder that it has to make."""
    out = tmp_path_factory.mktemp("written") / "new/batch.jsonl"
    labels = ("--train", data / "train.txt", "--validation", data / "validation.txt", "--replicas", 2)
    result = cli("select", "--pool", data / "pool.parquet", *labels, "-n", 30, "--out", out, "--inline", "--json").json
    return SimpleNamespace(out=out, rows=jsonl(out), printed=result)


def test_the_batchs_columns(written):
    assert list(written.rows[0]) == ["id", "text", "suggestion", "rank", "score", "log_margin", "length", "domain"]


def test_rows_are_ranked_from_one(written):
    assert [row["rank"] for row in written.rows] == list(range(1, 31))


def test_a_rows_id_and_suggestion_are_those_of_its_text(written):
    for row in written.rows:
        assert (row["id"], row["text"]) == (sentence_id(row["text"]), row["suggestion"].replace("|", ""))


def test_a_rows_score_follows_from_its_columns_and_the_manifest(written):
    penalty = written.printed["length_penalty"]
    for row in written.rows:
        assert row["score"] == pytest.approx(row["log_margin"] + penalty * math.log(row["length"]))


def test_the_manifest_on_disk_is_the_one_printed(written):
    assert written.printed == json.loads(written.out.with_name("batch.jsonl.manifest.json").read_text("utf-8"))


def test_the_manifest_counts_the_work(written):
    result = written.printed
    assert (result["selected"], result["rows_read"], len(result["scorer"]["replicas"])) == (30, 3000, 2)


def test_the_manifest_hashes_each_file_of_labels(written, data):
    for name in ("train", "validation"):
        path = data / f"{name}.txt"
        expected = {"url": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        assert written.printed["inputs"][name] == [expected]


def test_the_manifest_has_the_keys_that_its_type_declares(written):
    assert written.printed.keys() == Manifest.__required_keys__ | {"left_out_examples", "length_bands"}


def test_a_stored_scorer_selects_what_its_labels_do(written, data):
    assert [row["text"] for row in written.rows] == texts(select(data / "pool.parquet", data / "model", n=30))


def test_pool_columns_never_replace_the_batchs_own(scorer, lines, tmp_path):
    pool = write_pool(tmp_path / "pool.parquet", lines[:99], id=range(99), Segmented=lines[:99])
    select(pool, scorer, out=tmp_path / "batch.parquet")
    row = pq.read_table(tmp_path / "batch.parquet").to_pylist()[0]
    assert lines[row["pool_id"]] == row["text"] == row["pool_Segmented"]


def test_a_scorer_no_better_than_a_trivial_one_is_refused(data, scorer):
    blind = replace(scorer, model=replace(scorer.model, output=scorer.model.output * 0))
    with pytest.raises(rayal.InputError, match="trivial"):
        select(data / "pool.parquet", blind, validation=data / "validation.txt")


def test_a_scorer_with_infinite_weights_is_refused(data, scorer):
    with pytest.raises(rayal.InputError, match="non-finite"):
        select(data / "pool.parquet", replace(scorer, model=replace(scorer.model, table=scorer.model.table + np.inf)))


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--pool", "missing.parquet", ["missing.parquet", "no such file"]),
        ("--pool", "corrupt.parquet", ["corrupt.parquet", "damaged"]),
        ("--pool", "torn.parquet", ["torn.parquet", "damaged"]),
        ("--pool", "body.parquet", ["body.parquet", "body", "--text-column"]),
        ("--train", "empty.txt", ["empty.txt", "empty"]),
        ("--train", "missing.txt", ["missing.txt", "no such file"]),
        ("--exclude", "missing", ["missing", "no such file"]),
        ("--out", "exists.jsonl", ["exists.jsonl", "--overwrite"]),
        ("--out", "empty.txt/batch.jsonl", ["cannot write"]),
        ("--out", "batch.pdf", ["batch.pdf", ".parquet"]),
        ("-n", "3001", ["3,000", "3,001", "-n"]),
        ("-n", "0", ["-n", "1"]),
        ("--length-penalty", "nan", ["--length-penalty", "auto"]),
        ("--max-length", "long", ["--max-length", "auto"]),
        ("--strategy", "best", ["--strategy", "margin"]),
    ],
)
def test_bad_input_is_refused_before_training(data, tmp_path, monkeypatch, flag, value, words):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Trainer, "scorer", lambda *_: pytest.fail("training started"))
    pool = (data / "pool.parquet").read_bytes()
    (tmp_path / "corrupt.parquet").write_bytes(pool[:-20])
    (tmp_path / "torn.parquet").write_bytes(pool[:4] + bytes(5000) + pool[5004:])
    pq.write_table(pq.read_table(data / "pool.parquet").rename_columns(["body", "domain"]), "body.parquet")
    (tmp_path / "empty.txt").write_text("\n")
    (tmp_path / "exists.jsonl").write_text("paid for")
    before = sorted(tmp_path.iterdir())
    flags = {"--pool": data / "pool.parquet", "--train": data / "train.txt", "--validation": data / "validation.txt"}
    flags |= {"--out": "batch.jsonl", flag: value}
    cli("select", "--inline", *itertools.chain(*flags.items())).refused(*words)
    assert sorted(tmp_path.iterdir()) == before
    assert (tmp_path / "exists.jsonl").read_text() == "paid for"


def test_the_batch_resembles_a_real_pool_and_holds_no_junk(corpora, tmp_path):
    dice = random.Random(0)
    real = []
    for path in sorted((corpora / "thai-pool").glob("*.xz")):
        real += lzma.decompress(path.read_bytes()).decode().split("\n")[:-1:5]
    chinese = (corpora / "ud-chinese-pud/test.txt").read_text("utf-8").replace("|", "").splitlines()
    junk = {f"https://example.org/{dice.getrandbits(160):x}" for _ in range(700)} | set(chinese[:700])
    junk |= {text.encode().decode(code, "ignore") for code in ("latin-1", "cp874") for text in dice.sample(real, 700)}
    junk -= set(real)
    pool = write_pool(tmp_path / "pool.parquet", real + sorted(junk))
    labels = {"train": corpora / "best/seed.txt", "validation": corpora / "best/validation.txt"}
    batch = rayal.select(pool, **labels, replicas=1, compute=INLINE)
    ours, theirs = (batch.manifest["profiles"][name] for name in ("batch", "pool"))
    assert ours["mean_length"] == pytest.approx(theirs["mean_length"], rel=0.25)
    assert ours["median_length"] == pytest.approx(theirs["median_length"], rel=0.3)
    assert len(junk & set(texts(batch))) <= 20
