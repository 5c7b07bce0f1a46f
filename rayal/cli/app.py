"""The `rayal` command. Command modules import their heavy parts only when they run."""

import json
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from rayal import __version__
from rayal.cli import (
    convert,
    demo,
    evaluate,
    export,
    hindsight,
    ingest,
    init,
    pool,
    report,
    revise,
    segment,
    select,
    simulate,
    status,
    train,
    upkeep,
    withdraw,
)
from rayal.cli.round import run_round
from rayal.cli.terminal import reporting
from rayal.errors import RayalError, brief

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True, rich_markup_mode=None)
_ALONE = (demo.demo, select.select, train.train, segment.segment, evaluate.evaluate, convert.convert)
_CAMPAIGN = (
    init.init,
    run_round,
    ingest.ingest,
    status.status,
    report.report,
    export.export,
    withdraw.cancel,
    withdraw.release,
)
_CHANGES = (revise.revise, revise.undo, revise.relabel, revise.regime, hindsight.reevaluate, hindsight.what_if)
for command in (*_ALONE, *_CAMPAIGN, *_CHANGES, hindsight.history, upkeep.verify, upkeep.gc):
    app.command(command.__name__.removeprefix("run_").replace("_", "-"))(command)
app.add_typer(pool.app, name="pool")
app.add_typer(simulate.app, name="simulate")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def _rayal(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """Decide which sentences are worth paying people to label.

    Every path may be an fsspec URL. Exit status: 0 done, 1 failed, 2 bad input.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):  # cron's locale may be ASCII
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwinds like Ctrl-C, so that Ray is cleaned up
    try:
        with reporting():
            app(arguments, prog_name="rayal")
    except KeyboardInterrupt:
        sys.exit(130)
    except RayalError as error:
        _fail(str(error), error.exit_status, arguments)
    except Exception as error:
        if os.environ.get("RAYAL_TRACEBACK"):
            raise
        _fail(f"{type(error).__name__}: {brief(error)}. Set RAYAL_TRACEBACK=1 to see where.", 1, arguments)


def _fail(message: str, code: int, arguments: Sequence[str]) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    if "--json" in arguments:
        print(json.dumps({"error": message}, ensure_ascii=False))
    sys.exit(code)
