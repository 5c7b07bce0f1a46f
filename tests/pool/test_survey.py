"""What a pool holds is learnt in one pass, and a file is not read again for it."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from support import INLINE, write_pool

import rayal
from rayal.execution.runner import inline
from rayal.pool import rows
from rayal.pool import survey as surveying
from rayal.pool.pool import open_pool
from rayal.pool.survey import Survey
from rayal.storage.cache import Cache
from rayal.text.contexts import contexts_at
from rayal.text.ids import sentence_id
from rayal.text.packed import Packed

SAMPLE = 20_000


@pytest.fixture
def reads(monkeypatch):
    """Counts the times that each file of a pool is opened for its rows."""
    counts = Counter()
    parquet_file = rows.parquet_file

    def counted(part):
        counts[part.file.url.rpartition("/")[2]] += 1
        return parquet_file(part)

    monkeypatch.setattr(rows, "parquet_file", counted)
    return counts


@pytest.fixture
def lines(gold, monkeypatch):
    """Lines of which the head and the sample are only a part."""
    monkeypatch.setattr(surveying, "_HEAD_LINES", 100)
    monkeypatch.setattr(surveying, "SAMPLE_CODE_POINTS", SAMPLE)
    return list(gold)


def survey_of(folder, cache=None, **options):
    return Survey(open_pool(str(folder), **options), inline(cache and Cache(str(cache))), SAMPLE)


def findings(survey):
    return survey.profile, survey.head.lines.to_pylist(), survey.sample(SAMPLE).lines.to_pylist()


def test_the_sample_is_the_lines_with_the_lowest_ids(lines, tmp_path):
    share = SAMPLE / sum(map(len, lines))
    expected = [text for text in sorted(lines, key=sentence_id) if int(sentence_id(text)[1:17], 16) <= share * 2**64]
    sample = survey_of(write_pool(tmp_path / "pool.parquet", lines)).sample(SAMPLE)
    assert [text.decode() for text in sample.lines.column(0).to_pylist()] == expected


def test_contexts_are_counted_in_the_sample(lines, tmp_path):
    survey = survey_of(write_pool(tmp_path / "pool.parquet", lines))
    texts = Packed.of([text.decode() for text in survey.sample(SAMPLE).lines.column(0).to_pylist()])
    slots = contexts_at(texts, np.flatnonzero(texts.decisions())) % len(survey.context_counts)
    assert np.array_equal(survey.context_counts, np.bincount(slots, minlength=len(survey.context_counts)))


def test_the_findings_are_the_same_for_any_layout(lines, tmp_path):
    domains = ["a", "b"] * len(lines)
    write_pool(tmp_path / "one/0.parquet", [text for text in lines for _ in "ab"], domain=domains)
    for domain in "ba":
        write_pool(tmp_path / f"two/{domain}.parquet", lines[::-1], 70, domain=[domain] * len(lines))
    assert findings(survey_of(tmp_path / "one")) == findings(survey_of(tmp_path / "two", shard_bytes=30_000))


def test_rows_that_the_footers_promise_and_that_are_unusable_do_not_shrink_the_sample(lines, tmp_path):
    write_pool(tmp_path / "clean/0.parquet", lines)
    write_pool(tmp_path / "dirty/0.parquet", lines)
    write_pool(tmp_path / "dirty/1.parquet", pa.array([b"\xff%d" % row + b"x" * 900 for row in range(3000)]))
    assert findings(survey_of(tmp_path / "dirty"))[2] == findings(survey_of(tmp_path / "clean"))[2]


def test_only_an_added_file_is_read_and_the_findings_are_those_of_a_fresh_survey(lines, reads, tmp_path):
    write_pool(tmp_path / "pool/old.parquet", lines[:2000])
    survey_of(tmp_path / "pool", tmp_path / "cache")
    write_pool(tmp_path / "pool/new.parquet", lines[2000:])
    reads.clear()
    grown = findings(survey_of(tmp_path / "pool", tmp_path / "cache"))
    assert reads == {"new.parquet": 1}
    assert grown == findings(survey_of(tmp_path / "pool"))


@pytest.mark.parametrize("change", ["removed", "replaced"])
def test_nothing_stays_of_a_file_that_has_gone(lines, tmp_path, change):
    write_pool(tmp_path / "pool/a.parquet", lines[:1000])
    write_pool(tmp_path / "pool/b.parquet", lines[1000:2000])
    survey_of(tmp_path / "pool", tmp_path / "cache")
    (tmp_path / "pool/b.parquet").unlink()
    if change == "replaced":
        write_pool(tmp_path / "pool/b.parquet", lines[2000:])
    assert findings(survey_of(tmp_path / "pool", tmp_path / "cache")) == findings(survey_of(tmp_path / "pool"))


def test_a_campaign_reads_its_pool_once_to_start_and_once_for_each_choice(plain, reads):
    team = plain()
    team.play()
    assert reads == {"pool.parquet": 1}
    team.play(2)
    assert reads == {"pool.parquet": 3}


def test_a_first_batch_is_drawn_from_the_whole_pool_if_the_head_runs_out(plain, monkeypatch):
    monkeypatch.setattr(surveying, "_HEAD_LINES", 5)
    assert len(plain().rows()) > 20


def test_a_campaigns_cache_does_not_grow_from_round_to_round(plain):
    team = plain()
    sizes = []
    for _ in range(4):
        team.play()
        sizes.append(len(list((team.location / "cache").iterdir())))
    assert sizes[1] == sizes[3]


def test_other_columns_are_read_only_from_the_shards_of_the_chosen_rows(gold, tmp_path, monkeypatch):
    lines = list(gold)
    wide_reads = []
    runs = rows._runs

    def noted(parquet, part, names):
        wide_reads.extend(name for name in names if name == "page")
        return runs(parquet, part, names)

    monkeypatch.setattr(rows, "_runs", noted)
    for part in range(20):
        write_pool(tmp_path / f"{part}.parquet", lines[part::20], page=[f"<p>{text}</p>" for text in lines[part::20]])
    batch = rayal.select(tmp_path, strategy="random", n=2, shard_mib=0.1, compute=INLINE).table
    assert batch["page"].to_pylist() == [f"<p>{text}</p>" for text in batch["text"].to_pylist()]
    assert len(wide_reads) in (1, 2)
