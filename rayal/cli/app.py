"""The `rayal` command. Command modules import their heavy parts only when they run."""

import gc
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from rayal import __version__
from rayal.cli.groups import expanded
from rayal.cli.terminal import finish, reporting, say
from rayal.environment import check_system
from rayal.errors import RayalError, brief

_COMMANDS_BY_JOB = {
    "From raw text to a segmenter": {
        "pool build": "data:build",
        "pool inspect": "data:inspect",
        "init": "campaign:init",
        "round": "campaign:run_round",
        "status": "status:status",
        "train": "segmenter:train",
        "package": "segmenter:package",
    },
    "Try it, or do one job": {
        "demo": "select:demo",
        "select": "select:select",
        "segment": "segmenter:segment",
        "evaluate": "evaluate:evaluate",
        "convert": "data:convert",
        "simulate segmentation": "simulate:segmentation",
        "simulate paper": "simulate:paper",
        "simulate covtype": "simulate:covtype",
    },
    "Run a campaign": {
        "ingest": "campaign:ingest",
        "report": "campaign:report",
        "export": "campaign:export",
        "cancel": "campaign:cancel",
        "release": "campaign:release",
    },
    "Lead a team": {
        "serve": "team:serve",
        "annotators": "team:annotators",
        "disputes": "team:disputes",
        "retract": "team:retract",
    },
    "Correct labels": {
        "audit": "corrections:audit",
        "revise": "corrections:revise",
        "relabel": "corrections:relabel",
        "regime": "corrections:regime",
        "undo": "corrections:undo",
    },
    "Look after a campaign": {
        "history": "upkeep:history",
        "reevaluate": "upkeep:reevaluate",
        "what-if": "upkeep:what_if",
        "verify": "upkeep:verify",
        "gc": "upkeep:gc",
    },
}
_COMMANDS = {word: place for commands in _COMMANDS_BY_JOB.values() for word, place in commands.items()}
_PARENTS = {
    "pool": "Build or inspect a pool of unlabelled sentences.",
    "simulate": "Rehearse on labelled data, before spending.",
}


class _ListedByJob(TyperGroup):
    """The program's top level, whose help has a section for each job."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, words in _COMMANDS_BY_JOB.items():
            names = dict.fromkeys(word.split()[0] for word in words)
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])


def application(words: Sequence[str] = tuple(_COMMANDS), with_flags: bool = True) -> typer.Typer:
    """Build the program with these commands. Without their flags, they can only be listed."""
    app = typer.Typer(
        cls=_ListedByJob,
        add_completion=False,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_rayal)
    parents = {"": app}
    for word in words:
        parent, _, name = word.rpartition(" ")
        if parent not in parents:
            parents[parent] = typer.Typer(no_args_is_help=True, help=_PARENTS[parent])
            app.add_typer(parents[parent], name=parent)
        command = pkgutil.resolve_name(f"rayal.cli.{_COMMANDS[word]}")
        parents[parent].command(name, help=command.__doc__)(expanded(command) if with_flags else lambda: None)
    return app


def _application_for(arguments: Sequence[str]) -> typer.Typer:
    """Build only the command that is asked for, since building every command's flags would double the start-up."""
    asked = next((argument for argument in arguments if argument != "--"), "")
    words = [word for word in _COMMANDS if word.split()[0] == asked]
    return application(words) if words else application(with_flags=False)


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
    """Run one command, and turn any error into a short message and an exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):  # cron's locale may be ASCII
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwinds like Ctrl-C, so that Ray is cleaned up
    try:
        check_system()
        with reporting():
            _application_for(arguments)(arguments, prog_name="rayal")
    except KeyboardInterrupt:
        sys.exit(130)
    except RayalError as error:
        _fail(str(error), error.exit_status, arguments)
    except Exception as error:
        if os.environ.get("RAYAL_TRACEBACK"):
            raise
        _fail(f"{type(error).__name__}: {brief(error)}. Set RAYAL_TRACEBACK=1 to see where.", 1, arguments)


def run() -> None:
    """Run `main` in a process of its own. Importing and exiting are both much quicker with less garbage collection."""
    gc.set_threshold(50_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every package's metadata
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # on a busy machine, torch's threads would spin for minutes
    try:
        main()
    finally:
        gc.freeze()


def _fail(message: str, code: int, arguments: Sequence[str]) -> NoReturn:
    say(f"error: {message}")
    if "--json" in arguments:
        finish({"error": message}, as_json=True)
    sys.exit(code)
