"""The commands that prepare data: `pool build`, `pool inspect` and `convert`."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Argument, Option

import rayal
from rayal.cli import options
from rayal.cli.summary import counts_line, profiles_table
from rayal.cli.terminal import finish
from rayal.messages.wording import many


def build(
    sources: Annotated[list[str], Argument(metavar="[DOMAIN=]FILE...", help="Text, CSV, JSONL, Arrow or Parquet.")],
    out: Annotated[str, Option(metavar="URL", help="The folder to write.")],
    append: Annotated[bool, Option("--append", help="Add to the pool what it does not have yet.")] = False,
    cut: Annotated[
        int | None,
        Option(metavar="N", min=10, max=1_000_000, help="Cut longer texts into rows of at most N code points."),
    ] = None,
    text_column: options.TextColumn = "text",
    domain_column: options.DomainColumn = None,
    encoding: options.Encoding = None,
    as_is: Annotated[bool, Option("--as-is", help="Take rows that do not look like plain text.")] = False,
    *,
    compute: options.ComputeFlags,
    as_json: options.Json = False,
) -> None:
    """Turn files, folders and globs into a pool, dropping duplicates.

    A row's domain is the DOMAIN given, or else its domain column, or else its file's name.
    """
    facts = rayal.build_pool(
        sources,
        out,
        append=append,
        cut=cut,
        text_column=text_column,
        domain_column=domain_column,
        encoding=encoding,
        as_is=as_is,
        compute=compute,
    )
    sentences = many(facts["rows"], "sentence")
    if append:
        finish(facts, as_json, *_lines(facts, "added"), f"Added {sentences} to {out}, which keeps all that it had")
    else:
        finish(facts, as_json, *_lines(facts), f"Wrote {sentences} to {out}")


def inspect(
    url: Annotated[str, Argument(metavar="URL")],
    text_column: options.TextColumn = "text",
    domain_column: options.DomainColumn = None,
    as_json: options.Json = False,
) -> None:
    """Count a pool's rows, domains, lengths, duplicates and unusable rows."""
    facts = rayal.inspect_pool(url, text_column=text_column, domain_column=domain_column)
    finish(facts, as_json, f"{many(facts['rows'], 'row')} in {many(facts['files'], 'file')}", *_lines(facts))


def _lines(facts: Mapping[str, Any], title: str = "pool") -> list[str]:
    counts = [f"Duplicates: {facts['duplicates']:,}", f"Unusable rows: {counts_line(facts['unusable'])}"]
    return [profiles_table({title: facts}), "", *counts, *facts["advice"]]


def convert(
    sources: Annotated[list[str], Argument(metavar="FILE...", help="Labelled text: files, folders or globs.")],
    out: Annotated[str, Option(metavar="FILE", help="Its extension gives its format.")],
    to: options.To = None,
    *,
    reading: options.Reading,
    skip_corrupt: Annotated[bool, Option("--skip-corrupt", help="Leave out a few bad labels, and list them.")] = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write labelled text in another format."""
    result = rayal.convert(sources, out, to=to, skip_corrupt=skip_corrupt, overwrite=overwrite, **reading)
    finish(result, as_json, f"Wrote {many(result['sentences'], 'sentence')} to {out}")
