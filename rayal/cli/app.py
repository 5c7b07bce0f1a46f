"""The `rayal` command. Command modules import their heavy parts only when they run."""

import gc
import json
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from rayal import __version__
from rayal.cli.terminal import reporting
from rayal.errors import RayalError, brief

_COMMANDS = {
    "demo": "demo:demo",
    "select": "select:select",
    "train": "train:train",
    "segment": "segment:segment",
    "evaluate": "evaluate:evaluate",
    "convert": "convert:convert",
    "init": "init:init",
    "round": "round:run_round",
    "ingest": "ingest:ingest",
    "status": "status:status",
    "report": "report:report",
    "export": "export:export",
    "cancel": "cancel:cancel",
    "release": "cancel:release",
    "revise": "revise:revise",
    "undo": "revise:undo",
    "relabel": "revise:relabel",
    "regime": "revise:regime",
    "reevaluate": "past_rounds:reevaluate",
    "what-if": "past_rounds:what_if",
    "history": "past_rounds:history",
    "verify": "upkeep:verify",
    "gc": "upkeep:gc",
    "pool": "pool:app",
    "simulate": "simulate:app",
}


def _app(asked: str) -> typer.Typer:
    """With just the command that was asked for, if there is one: building them all takes a tenth of a second."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True, rich_markup_mode=None)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_rayal)
    for name in [asked] if asked in _COMMANDS else _COMMANDS:
        command = pkgutil.resolve_name(f"rayal.cli.{_COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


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
            _app(arguments[0] if arguments else "")(arguments, prog_name="rayal")
    except KeyboardInterrupt:
        sys.exit(130)
    except RayalError as error:
        _fail(str(error), error.exit_status, arguments)
    except Exception as error:
        if os.environ.get("RAYAL_TRACEBACK"):
            raise
        _fail(f"{type(error).__name__}: {brief(error)}. Set RAYAL_TRACEBACK=1 to see where.", 1, arguments)


def run() -> None:
    """`main`, in a process of its own. Importing and exiting are both much quicker with less garbage collection."""
    gc.set_threshold(50_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every package's metadata
    try:
        main()
    finally:
        gc.freeze()


def _fail(message: str, code: int, arguments: Sequence[str]) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    if "--json" in arguments:
        print(json.dumps({"error": message}, ensure_ascii=False))
    sys.exit(code)
