"""Turns the selected rows of the pool into the table that users get."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, starmap, zip_longest

import numpy as np
import pyarrow as pa

from rayal.formats.text.pipe import to_pipe
from rayal.models.maximal_match import maximal_matches
from rayal.models.segmenter import Segmenter, predict
from rayal.pipeline.facts import DoubtfulSample, SamplePiece
from rayal.pool.pool import Columns, same_name
from rayal.pool.rows import domains_of
from rayal.selection.picker import Pick
from rayal.stats.margin import margins
from rayal.stats.profile import Profile
from rayal.text.packed import Packed
from rayal.text.stretches import Stretch, part_of, stretch_columns, stretch_id, stretch_in

_SAMPLES = 10
_DOUBT = 0.1
_ANSWER_COLUMNS = (
    "segmented",
    "tokens",
    "partial",
    "annotator",
    "issue",
    "was",
    "answered_at",
    "label",
    "labels",
    "entities",
    "words",
    "comments",
    "data",
    "meta",
    "stretch_id",
    "stretch_of",
    *stretch_columns("", (0, 0)),
)
"""A pool column with one of these names would be read back as an annotator's answer."""


def texts_of(rows: pa.Table) -> list[str]:
    return [text.decode() for text in rows.column(0).to_pylist()]


def batch_table(rows: pa.Table, pick: Pick, scorer: Segmenter | None) -> pa.Table:
    """Give the picked rows their ids, ranks and scores, and the scorer's suggestions if there is one."""
    texts = texts_of(rows)
    suggestions: list[str | None] = [None] * len(texts)
    log_margins = tokens = [None] * len(texts)
    if scorer:
        packed = Packed.of(texts)
        log_margins, tokens = (part.tolist() for part in margins(scorer.model.logits(packed), packed.offsets))
        stretches = pick.stretches or [(0, len(text)) for text in texts]
        suggestions = [
            to_pipe(part_of(s, part)) for (s, _), part in zip(predict(scorer.model, texts), stretches, strict=True)
        ]
    columns = {
        "id": pa.array(starmap(stretch_id, zip_longest(texts, pick.stretches or ())), pa.string()),
        "text": pa.array(texts, pa.string()),
        "suggestion": pa.array(suggestions, pa.string()),
        "rank": pa.array(range(1, len(texts) + 1), pa.int64()),
        "score": pa.array(pick.scores, pa.float64()),
        "log_margin": pa.array(log_margins, pa.float64()),
        "length": pa.array(tokens, pa.int64()),
    }
    table = with_pool_columns(columns, rows)
    return table if pick.stretches is None else with_stretches(table, pick.stretches)


def with_matches(table: pa.Table, words: Sequence[str]) -> pa.Table:
    """Give a batch of whole rows, which no model has cut, the word list's cuts as its suggestions."""
    cuts = pa.array(map(to_pipe, maximal_matches(words, table["text"].to_pylist())), pa.string())
    return table.set_column(table.column_names.index("suggestion"), "suggestion", cuts)


def with_pool_columns(own: Mapping[str, pa.Array], rows: pa.Table) -> pa.Table:
    """Add the pool's other columns after rayal's own, with `pool_` in front of any name that is taken."""
    columns = dict(own)
    for name, column in zip(rows.column_names[1:], rows.columns[1:], strict=True):
        free = name
        while same_name(free) in (*map(same_name, columns), *_ANSWER_COLUMNS):
            free = f"pool_{free}"
        columns[free] = column.cast(pa.string()) if column.type == pa.large_string() else column
    return pa.table(columns)


def with_stretches(table: pa.Table, stretches: Sequence[Stretch]) -> pa.Table:
    """Show each row's stretch just before its suggestion, and move the whole text out of the way, to the end.

    A stretch that its id does not name was issued by release 0.1.0, and is too short to be read without its row.
    """
    rows = [
        stretch_columns(row["text"], stretch, shows_row=not stretch_in(row["id"]))
        for row, stretch in zip(table.select(["id", "text"]).to_pylist(), stretches, strict=True)
    ]
    for name in stretch_columns("", (0, 0)):
        place = table.num_columns if name.startswith("stretch_") else table.column_names.index("suggestion")
        table = table.add_column(place, name, pa.array([row[name] for row in rows]))
    return table.drop_columns("text").append_column("text", table["text"])


def domain_list(rows: pa.Table, columns: Columns) -> list[str | None]:
    names, indices = domains_of(rows, columns)
    return [names[index] if columns.domain else None for index in indices]


def profile_of(rows: pa.Table, columns: Columns, stretches: Sequence[Stretch] | None = None) -> Profile:
    texts = texts_of(rows)
    if stretches is not None:
        texts = [text[start:end] for text, (start, end) in zip(texts, stretches, strict=True)]
    return Profile.of(texts, [domain for domain in domain_list(rows, columns) if domain is not None])


def doubtful_samples(scorer: Segmenter, texts: Sequence[str], domains: Sequence[str | None]) -> list[DoubtfulSample]:
    """Take sentences from across a batch, and cut each at its breaks and its doubtful gaps."""
    rows = range(0, len(texts), max(len(texts) // _SAMPLES, 1))[:_SAMPLES]
    samples: list[DoubtfulSample] = []
    for row, (sentence, logits) in zip(rows, predict(scorer.model, [texts[row] for row in rows]), strict=True):
        chances = [*(0.5 + 0.5 * np.tanh(logits / 2)).tolist(), 1.0]
        cuts = [at for at, chance in enumerate(chances, 1) if chance > _DOUBT]
        pieces: list[SamplePiece] = [
            {"text": sentence.text[start:end], "chance": chances[end - 1], "doubtful": chances[end - 1] < 1 - _DOUBT}
            for start, end in pairwise([0, *cuts])
        ]
        samples.append({"domain": domains[row], "pieces": pieces})
    return samples
