"""Build a pool in three steps of tasks: read the sources, find the repeated texts, and write the rest.

Only names and counts pass through the driver. Between steps the rows wait in files, called pieces, in the workshop: a
hidden folder that becomes the output only when it is whole.
"""

from collections.abc import Iterable, Sequence

from rayal import __version__
from rayal.errors import InputError, bad_file
from rayal.execution.executor import Compute
from rayal.execution.runner import Runner, running
from rayal.execution.startup import inline_if_short
from rayal.pool.inspection import SUGGESTED_CUT, BuiltPool, advice_on
from rayal.pool.pieces import Reading, Stored, add_domains, read_old_ids, read_sources, readings_of
from rayal.pool.pool import Pool, open_pool
from rayal.pool.repeats import Search, find_repeats, id_ranges
from rayal.pool.shards import unsliced
from rayal.pool.source_files import SourceFile, source_files
from rayal.pool.sources import SourceOptions
from rayal.pool.table_logs import DELTA_LOG
from rayal.pool.writer import Writing, write_piece
from rayal.stats.profile import Profile
from rayal.storage import files, folders
from rayal.storage.values import cache_key
from rayal.storage.workshop import Workshop, workshop_for

_SOURCE_BYTES_A_SECOND = 8 << 20  # of compressed text
_IF_IT_EXISTS = "Name a new folder, or add to a pool's folder with --append"


def build_pool(
    sources: Sequence[tuple[str | None, str]], out: str, options: SourceOptions, append: bool, compute: Compute | None
) -> BuiltPool:
    """Writes a pool. Each source is a domain (or None) and a path. Of equal texts, the first read is kept."""
    readings = _readings(sources, options)
    old_pool = _pool_to_add_to(out) if append else None
    job_key = cache_key((__version__, files.absolute(out), options, readings, old_pool and old_pool.files))
    with (
        workshop_for(out, job_key, _IF_IT_EXISTS, adds=append) as workshop,
        running(_suited(compute, readings, out), workshop.cache) as runner,
    ):
        old = _old_ids(old_pool, workshop, runner) if old_pool else Stored()
        new = _new_rows(readings, options, workshop, runner)
        add_domains(old.domains, new.domains)
        if not new.rows and not append:
            raise _no_sentences([url for _, url in sources], new, options)
        names, profile = _write_new_rows(old, new, workshop, runner) if new.rows else ([], Profile())
        workshop.deliver(names)
    profile.unusable = new.unusable
    return {
        "pool": out,
        "files": len(names),
        "rows": profile.lines,
        "duplicates": new.rows - profile.lines,
        "unusable": dict(profile.unusable),
        "advice": advice_on(profile, options.cut),
        **profile.summary(),
    }


def _readings(sources: Sequence[tuple[str | None, str]], options: SourceOptions) -> list[Reading]:
    listed: list[SourceFile] = []
    for domain, url in sources:
        listed += source_files(url, domain, options.text_column, options.domain_column)
    return list(readings_of(listed))


def _pool_to_add_to(url: str) -> Pool:
    if folders.listing(files.join(url, DELTA_LOG)):
        raise bad_file(url, "this is a Delta table, whose log would not list the new files", "Name a new folder")
    return open_pool(url).narrowed()


def _suited(compute: Compute | None, readings: Sequence[Reading], out: str) -> Compute:
    """Says whether to build inline. One task reads a file, so Ray could save only the time of all but the largest."""
    sizes = [sum(file.size for file in reading.files) for reading in readings]
    seconds = (sum(sizes) - max(sizes, default=0)) / _SOURCE_BYTES_A_SECOND
    urls = [out, *(file.url for reading in readings for file in reading.files)]
    return inline_if_short(compute, seconds, even_on_a_cluster=any("://" not in url for url in urls))


def _old_ids(pool: Pool, workshop: Workshop, runner: Runner) -> Stored:
    shards = list(enumerate(unsliced(pool.shards)))
    return _in_order(runner.map("ids", read_old_ids, (workshop.url, pool.columns), shards, reads=workshop.url))


def _new_rows(readings: Sequence[Reading], options: SourceOptions, workshop: Workshop, runner: Runner) -> Stored:
    if readings:
        runner.check_visible(readings[0].files[0].url)
    return _in_order(runner.map("read", read_sources, (workshop.url, options), readings, reads=workshop.url))


def _in_order(results: Iterable[tuple[int, Stored]]) -> Stored:
    """Adds up what the tasks have stored. Tasks end in any order, so their pieces are put back in order."""
    total = Stored()
    pieces = {}
    for task, stored in results:
        pieces[task] = stored.pieces
        total.rows += stored.rows
        total.unusable += stored.unusable
        add_domains(total.domains, stored.domains)
    total.pieces = [piece for task in sorted(pieces) for piece in pieces[task]]
    return total


def _write_new_rows(old: Stored, new: Stored, workshop: Workshop, runner: Runner) -> tuple[list[str], Profile]:
    """Writes the new rows that repeat no earlier one. Returns the names of their files, and their profile."""
    search = Search(old.pieces + new.pieces, workshop.url)
    repeat_files = sorted(url for _, url in runner.map("repeats", find_repeats, search, id_ranges(old.rows + new.rows)))
    prefix = f"part-{workshop.token}" if workshop.adds else "part"
    digits = max(len(str(len(new.pieces))), 5)
    names = [f"{prefix}-{number:0{digits}}.parquet" for number in range(len(new.pieces))]
    writings = [
        Writing(piece, len(old.pieces) + number, workshop.made(names[number]))
        for number, piece in enumerate(new.pieces)
    ]
    written = []
    profile = Profile()
    for number, part in runner.map("write", write_piece, repeat_files, writings):
        profile.add(part)
        if part.lines:
            written.append(names[number])
    return sorted(written), profile


def _no_sentences(urls: Sequence[str], new: Stored, options: SourceOptions) -> InputError:
    remedy = "Give a file that has some"
    if new.unusable["oversized"] and not options.cut:
        remedy = f"Cut its long texts into rows with --cut {SUGGESTED_CUT}"
    return bad_file(", ".join(urls), "there are no sentences", remedy)
