"""The `rayal convert` command."""

from typing import Annotated

from typer import Argument, Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish
from rayal.wording import many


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
