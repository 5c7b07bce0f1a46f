"""The `rayal status` command."""

from collections.abc import Iterator, Mapping
from typing import Any

import rayal
from rayal.campaign.labels.effort import timing_note
from rayal.cli import options
from rayal.cli.annotators import far_off_lines
from rayal.cli.terminal import finish, table


def status(campaign: options.Campaign, as_json: options.Json = False) -> None:
    """Say what was spent, what is out, how each arm does, and what to do next."""
    facts = rayal.Campaign(campaign).status()
    finish(facts, as_json, *_lines(facts, campaign))


def _of_budget(drawn: int, budget: int) -> str:
    """Late answers to a cancelled batch, or a lowered budget, can put an arm over."""
    return f"{drawn:,} of {budget:,}" if drawn <= budget else f"{drawn:,} ({drawn - budget:,} over the budget)"


def _efforts(arms: Mapping[str, Any]) -> Iterator[list[str]]:
    for arm, one in arms.items():
        if one["effort"]["rows"]:
            cells = "{rows:,} {code_points:,} {corrections:,} {hours:,.2f} {timed:.0%}".format(**one["effort"])
            yield [arm, *cells.split()]


def _lines(facts: Mapping[str, Any], campaign: str) -> Iterator[str]:
    yield "Round {rounds}: {labelled:,} labelled, {pending:,} out, {skipped:,} skipped, {cancelled:,} cancelled".format(
        **facts
    )
    for title, key in (("Ordered", "spent"), ("Delivered", "delivered"), ("Still out", "outstanding")):
        money = "" if facts[key]["money"] is None else f", {facts[key]['money']:,.2f} {facts['currency']}".rstrip()
        owed = " to pay" if money and key == "delivered" else ""
        yield "{}: {sentences:,} rows, {code_points:,} code points{}{}".format(title, money, owed, **facts[key])
    if (took := facts["effort"])["rows"]:
        note = timing_note(took["timed"], facts["cost_model"]["fitted_to"])
        yield f"Effort: {took['corrections']:,} corrections, {took['hours']:,.2f} hours. {note}"
    if facts["shared"]:
        yield f"{facts['shared']:,} sentences serve both arms"
    rows = [
        [arm, _of_budget(one[facts["budget_unit"]], facts["budget"]), f"{one['labelled']:,}", f"{one['pending']:,}"]
        + (["", ""] if one["word_f1"] is None else [f"{one['word_f1']:.4f}", f"{one['evaluated_at']:,} labels"])
        for arm, one in facts["arms"].items()
    ]
    yield ""
    yield table(["arm", facts["budget_unit"].replace("_", " "), "labelled", "out", "test word F1", "measured at"], rows)
    yield ""
    if efforts := list(_efforts(facts["arms"])):
        yield table(["arm", "rows done", "code points", "corrections", "hours", "timed"], efforts)
        yield ""
    if (agreement := facts["agreement"])["gap_agreement"] is not None:
        yield "{compared:,} have several answers: {disputed:,} differ, and {gap_agreement:.1%} of gaps agree".format(
            **agreement
        )
    if facts["disputes"]:
        yield f"{facts['disputes']:,} sentences have a tied or unsure gap: `rayal disputes` writes them"
    yield from far_off_lines(facts["far_off"], campaign)
    if facts["rejected"]:
        yield f"{facts['rejected']:,} delivered rows were rejected: see the campaign's rejects folder"
    yield from (f"Not read: {error}" for error in facts["unreadable"])
    if facts["outdated"]:
        yield "{outdated:,} labels predate guideline {guideline}; {relabelling:,} are out to be relabelled".format(
            **facts
        )
    yield from facts["warnings"]
    yield facts["next"]
