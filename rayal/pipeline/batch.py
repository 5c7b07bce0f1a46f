"""Turns the selected rows of the pool into the table that users get."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, starmap, zip_longest

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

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
"""A gap is shown as doubtful if its less likely label has more than this chance."""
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
    """Return the texts of some rows of the pool. They are in the first column, as UTF-8."""
    return [text.decode() for text in rows.column(0).to_pylist()]


def batch_table(rows: pa.Table, pick: Pick, scorer: Segmenter | None) -> pa.Table:
    """Give the picked rows their ids, ranks and scores, and the scorer's suggestions if there is one."""
    texts = texts_of(rows)
    suggestions, log_margins, token_counts = _scored(texts, pick.stretches, scorer)
    columns = {
        "id": pa.array(starmap(stretch_id, zip_longest(texts, pick.stretches or ())), pa.string()),
        "text": pa.array(texts, pa.string()),
        "suggestion": pa.array(suggestions, pa.string()),
        "rank": pa.array(range(1, len(texts) + 1), pa.int64()),
        "score": pa.array(pick.scores, pa.float64()),
        "log_margin": pa.array(log_margins, pa.float64()),
        "length": pa.array(token_counts, pa.int64()),
    }
    table = with_pool_columns(columns, rows)
    return table if pick.stretches is None else with_stretches(table, pick.stretches)


def _scored(
    texts: list[str], stretches: Sequence[Stretch] | None, scorer: Segmenter | None
) -> tuple[Sequence[str | None], Sequence[float | None], Sequence[int | None]]:
    """Return each text's suggestion, log margin and number of tokens. With no scorer, they are all missing."""
    if scorer is None:
        missing = [None] * len(texts)
        return missing, missing, missing
    packed = Packed.of(texts)
    log_margins, token_counts = margins(scorer.model.logits(packed), packed.offsets)
    cuts = [cut for cut, _ in predict(scorer.model, texts)]
    shown = stretches or [(0, len(text)) for text in texts]
    suggestions = [to_pipe(part_of(cut, stretch)) for cut, stretch in zip(cuts, shown, strict=True)]
    return suggestions, log_margins.tolist(), token_counts.tolist()


def with_matches(table: pa.Table, words: Sequence[str]) -> pa.Table:
    """Give a batch of whole rows, which no model has cut, the word list's cuts as its suggestions."""
    cuts = pa.array(map(to_pipe, maximal_matches(words, table["text"].to_pylist())), pa.string())
    return table.set_column(table.column_names.index("suggestion"), "suggestion", cuts)


def with_pool_columns(first_columns: Mapping[str, pa.Array], rows: pa.Table) -> pa.Table:
    """Add the pool's other columns after rayal's own, with `pool_` in front of any name that is taken."""
    columns = dict(first_columns)
    for name, column in zip(rows.column_names[1:], rows.columns[1:], strict=True):
        taken_names = {*map(same_name, columns), *_ANSWER_COLUMNS}
        while same_name(name) in taken_names:
            name = f"pool_{name}"
        columns[name] = column.cast(pa.string()) if column.type == pa.large_string() else column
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
    """Return each row's domain, or None for each if the pool has no domains."""
    names, indices = domains_of(rows, columns)
    return [names[index] if columns.domain else None for index in indices]


def profile_of(rows: pa.Table, columns: Columns, stretches: Sequence[Stretch] | None = None) -> Profile:
    """Return the lengths and domains of the rows, or of their stretches if those are what is bought."""
    texts = texts_of(rows)
    if stretches is not None:
        texts = [text[start:end] for text, (start, end) in zip(texts, stretches, strict=True)]
    return Profile.of(texts, [domain for domain in domain_list(rows, columns) if domain is not None])


def doubtful_samples(scorer: Segmenter, texts: Sequence[str], domains: Sequence[str | None]) -> list[DoubtfulSample]:
    """Take sentences from across a batch, and cut each at its breaks and its doubtful gaps."""
    step = max(len(texts) // _SAMPLES, 1)
    rows = range(0, len(texts), step)[:_SAMPLES]
    predictions = predict(scorer.model, [texts[row] for row in rows])
    return [
        {"domain": domains[row], "pieces": _sample_pieces(texts[row], logits)}
        for row, (_, logits) in zip(rows, predictions, strict=True)
    ]


def _sample_pieces(text: str, logits: NDArray[np.float32]) -> list[SamplePiece]:
    from scipy.special import expit  # only a report waits for this import

    chances = [*expit(logits).tolist(), 1.0]
    ends = [end for end, chance in enumerate(chances, 1) if chance > _DOUBT]
    return [
        {"text": text[start:end], "chance": chances[end - 1], "doubtful": chances[end - 1] < 1 - _DOUBT}
        for start, end in pairwise([0, *ends])
    ]
