"""The `rayal convert` command."""

from typing import Annotated

from typer import Argument, Option

from rayal.cli import options
from rayal.cli.terminal import finish


def convert(
    sources: Annotated[list[str], Argument(metavar="FILE...", help="Labelled text: files, folders or globs.")],
    out: Annotated[str, Option(metavar="FILE", help="Its extension gives its format.")],
    to: options.To = None,
    *,
    reading: options.Reading,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write labelled text in another format."""
    from rayal.formats.label_files import label_writer, read_labels
    from rayal.formats.reading import ReadOptions

    write = label_writer(out, to, overwrite)
    sentences = read_labels(sources, ReadOptions(reading["label_format"], reading["encoding"]))
    write(sentences)
    facts = {"path": out, "sentences": len(sentences), "partial": sum(s.is_partial for s in sentences)}
    finish(facts, as_json, f"Wrote {len(sentences):,} sentences to {out}")
