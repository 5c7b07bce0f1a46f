"""Start the server, or replace one link beside it."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypedDict

from rayal.annotate.address import Address
from rayal.annotate.committer import Committer
from rayal.annotate.rounds import Rounds
from rayal.annotate.server import Server
from rayal.campaign import settings_file
from rayal.campaign.labels.answer import LEAD, voter_of
from rayal.campaign.log.commits import check_store
from rayal.campaign.log.store import Store
from rayal.campaign.team.links import Links
from rayal.campaign.team.shares import at_work
from rayal.errors import InputError, bad_file
from rayal.execution.executor import Compute

log = logging.getLogger(__name__)

LEAD_NAME = ":lead"
"""How the lead is named to `--new-link`. No team member's name can hold a colon."""


class ServeResult(TypedDict):
    """The server's address, and the links. One that was made earlier is None, since only its hash was kept."""

    url: str
    links: dict[str, str | None]
    lead: str | None


def serve(
    store: Store, address: Address, on_ready: Callable[[ServeResult], object] | None, compute: Compute | None
) -> ServeResult:
    """Serve until a signal comes. Missing links are made and given to `on_ready`; without it, none is made."""
    try:
        from rayal.annotate import web
    except ModuleNotFoundError as error:
        raise InputError(
            f"`rayal serve` needs {error.name}. In a clone of rayal, run: pip install '.[serve]'"
        ) from None
    people = _people(store)
    check_store(store.url)
    store.check_whole()
    with address.listen() as listener:  # all that can fail comes before the links, which are shown only once
        address = replace(address, port=listener.getsockname()[1])
        server = Server(store)
        committer = Committer(store, server, Rounds(store, compute))
        links = server.links
        links.note_base(address.base)
        missing = [voter for voter in (*map(voter_of, people), LEAD) if on_ready and not links.has(voter)]
        result = _with_new_links(links, address.base, people, missing)
        if address.is_exposed:
            log.warning("Links and answers will cross the network unencrypted. Put a proxy with TLS in front.")
        with committer.running(), suppress(KeyboardInterrupt):
            if on_ready:
                on_ready(result)
            else:
                log.info(
                    "Serving at %s. No link is written to a log: get each from `rayal serve --new-link`", address.base
                )
            web.run(server, address, listener)
    return result


def replace_link(store: Store, name: str, address: Address) -> ServeResult:
    """Give one person a new link in place of their old one. A running server sees the change at its next turn."""
    people = _people(store)
    links = Links(store)
    voter = LEAD if name == LEAD_NAME else voter_of(name)
    if voter not in (*map(voter_of, people), LEAD):
        raise InputError(
            f"{name!r} is not on the team, or is retracted. Name one of: {', '.join([*people, LEAD_NAME])}."
        )
    base = address.base if address.url else links.noted_base() or address.base
    return _with_new_links(links, base, people, [voter])


def _people(store: Store) -> list[str]:
    settings = store.settings()
    if not settings.team:
        remedy = 'Name the annotators there, as in team = ["a", "b"]'
        raise bad_file(store.path(settings_file.FILE), "there is no team to give links to", remedy)
    return at_work(settings, store.ledger())


def _with_new_links(links: Links, base: str, people: Sequence[str], voters: Collection[str]) -> ServeResult:
    new_links = {voter: f"{base}#{links.make(voter)}" for voter in voters}
    links.refresh()
    return ServeResult(
        url=base, links={name: new_links.get(voter_of(name)) for name in people}, lead=new_links.get(LEAD)
    )
