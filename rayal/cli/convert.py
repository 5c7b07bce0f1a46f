"""The `rayal convert` command."""

from collections.abc import Iterator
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
    skip_corrupt: Annotated[bool, Option("--skip-corrupt", help="Leave out a few bad labels, and list them.")] = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Write labelled text in another format."""
    from rayal.formats.label_files import each_label, label_writer
    from rayal.formats.reading import ReadOptions
    from rayal.text.sentence import Sentence

    write = label_writer(out, to, overwrite)
    counts = {"sentences": 0, "partial": 0}

    def counted() -> Iterator[Sentence]:
        for sentence in each_label(sources, ReadOptions(reading["label_format"], reading["encoding"], skip_corrupt)):
            counts["sentences"] += 1
            counts["partial"] += sentence.is_partial
            yield sentence

    write(counted())
    finish({"path": out, **counts}, as_json, f"Wrote {counts['sentences']:,} sentences to {out}")
