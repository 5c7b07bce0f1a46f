"""Writes the pages of the reference that come from the code: the commands and the settings.

Usage: python docs/generate.py
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

from rayal.campaign.settings import CampaignSettings
from rayal.campaign.settings_file import to_toml
from rayal.cli.app import application

NOTICE = "<!-- docs/generate.py writes this page from the code. -->"
SHARED_BY = 4
"""A flag that this many commands have, with the same help, is described once."""


def commands_under(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
        return
    for word, below in command.commands.items():
        yield from commands_under(below, f"{name} {word}")


def flags_of(command: Any) -> list[tuple[str, str]]:
    """Return each flag's name and its help, which ends with any default."""
    flags = []
    for parameter in command.params:
        if not parameter.opts[0].startswith("-"):
            continue
        help = (parameter.help or "").replace("|", "\\|")
        if parameter.required:
            help += " [required]"
        elif parameter.default not in (None, False, True, "", [], ()):
            default = " ".join(parameter.default) if isinstance(parameter.default, list) else parameter.default
            help += f" [default: {default}]"
        name = " / ".join([parameter.opts[0], *parameter.secondary_opts])
        flags.append((name, help.strip()))
    return flags


def table_of(flags: list[tuple[str, str]]) -> str:
    rows = [f"| `{name}` | {help} |" for name, help in flags]
    return "\n".join(["| Flag | Meaning |", "| --- | --- |", *rows])


def section_of(name: str, command: Any, shared: list[tuple[str, str]]) -> str:
    arguments = [parameter for parameter in command.params if not parameter.opts[0].startswith("-")]
    usage = " ".join([name, *(argument.metavar or argument.name.upper() for argument in arguments)])
    paragraphs = [f"## {usage}", " ".join(command.help.split())]
    particular = [flag for flag in flags_of(command) if flag not in shared]
    if particular:
        paragraphs.append(table_of(particular))
    common = [f"`{flag[0]}`" for flag in flags_of(command) if flag in shared and flag[0] != "--json"]
    if common:
        paragraphs.append(f"It also takes {', '.join(common)}.")
    return "\n\n".join(paragraphs)


def commands_page() -> str:
    commands = dict(commands_under(typer.main.get_command(application()), "rayal"))
    uses = Counter(flag for command in commands.values() for flag in flags_of(command))
    commonest_help = {name: help for (name, help), count in reversed(uses.most_common()) if count >= SHARED_BY}
    shared = list(commonest_help.items())
    introduction = "Several commands share the flags in this first table, and every one takes `--json`."
    sections = [section_of(name, command, shared) for name, command in commands.items()]
    return "\n\n".join(["# Commands", NOTICE, introduction, table_of(sorted(shared)), *sections]) + "\n"


def settings_page() -> str:
    introduction = (
        "This is `campaign.toml` with its defaults. You may edit it between rounds. "
        "An unknown key is refused, and a relative path starts at the campaign's folder."
    )
    settings = to_toml(CampaignSettings(pool="../pool"))
    return f"# Settings\n\n{NOTICE}\n\n{introduction}\n\n```toml\n{settings}```\n"


def pages() -> dict[Path, str]:
    folder = Path(__file__).parent / "reference"
    return {folder / "commands.md": commands_page(), folder / "settings.md": settings_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
