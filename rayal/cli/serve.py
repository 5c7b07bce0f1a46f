"""The `rayal serve` command."""

import os
import stat
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish

if TYPE_CHECKING:
    from rayal.annotate.server.serving import ServeResult


def serve(
    campaign: options.Campaign,
    port: Annotated[int, Option(metavar="N", help="The port to listen on. 0 takes any free one.")] = 8377,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="The address that annotators open, as behind a proxy.")
    ] = None,
    new_link: Annotated[
        str | None, Option(metavar="NAME", help="Only replace this person's link, and print it. The lead is :lead.")
    ] = None,
    *,
    compute: options.Compute,
    as_json: options.Json = False,
) -> None:
    """Serve the annotator's page to the team, print each person's link, and run the rounds."""

    def announce(result: "ServeResult") -> None:
        lines = [f"Serving {campaign} at {result['url']} until you press Ctrl-C.", *_links(result)]
        if kept := [name for name, link in _by_name(result).items() if not link]:
            lines.append(f"The links that were printed before still work: {', '.join(kept)}.")
        lines.append(f"A link is shown only once. To replace one, run: rayal serve {campaign} --new-link NAME")
        finish(result, as_json, *lines)
        sys.stdout.flush()

    # A terminal, a program and a person's own file can be trusted with secrets, but not a service manager's log.
    is_private = sys.stdout.isatty() or (as_json and not stat.S_ISSOCK(os.fstat(sys.stdout.fileno()).st_mode))
    result = rayal.Campaign(campaign).serve(
        port=port, host=host, url=url, new_link=new_link, on_ready=announce if is_private else None, compute=compute
    )
    if new_link is not None:
        finish(result, as_json, *_links(result), "Any earlier link of theirs no longer works.")


def _by_name(result: "ServeResult") -> dict[str, str | None]:
    return result["links"] | {":lead": result["lead"]}


def _links(result: "ServeResult") -> Iterator[str]:
    return (f"{name}  {link}" for name, link in _by_name(result).items() if link)
