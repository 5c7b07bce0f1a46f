"""The `rayal status` command."""

from collections.abc import Iterator, Mapping
from typing import Any

import rayal
from rayal.campaign.labels.effort import timing_note
from rayal.cli import options
from rayal.cli.team import far_off_lines
from rayal.cli.terminal import finish, table
from rayal.messages.wording import many
from rayal.models.facts import in_words
from rayal.stats import accuracy


def status(campaign: options.CampaignArgument, as_json: options.Json = False) -> None:
    """Say how accurate the model is, what was spent, what is out, and what to do next."""
    facts = rayal.Campaign(campaign).status()
    finish(facts, as_json, *_lines(facts, campaign))


def _budget(facts: Mapping[str, Any]) -> str:
    """Late answers to a cancelled batch, or a lowered budget, can put a campaign over."""
    unit, used, budget = facts["budget_unit"], facts["budget_used"], facts["budget"]
    form = ",.2f" if unit in ("hours", "money") else ",.0f"
    over = f" ({used - budget:{form}} over the budget)" * (used > budget)
    name = facts["currency"] or "in pay" if unit == "money" else unit.replace("_", " ")
    return f"Budget: {used:{form}} of {budget:{form}} {name}{over}"


def _arms(facts: Mapping[str, Any]) -> Iterator[str]:
    if facts["shared"]:
        yield f"{many(facts['shared'], 'sentence', 'serves')} both arms"
    rows = [
        [arm, f"{one['sentences']:,}", f"{one['labelled']:,}", f"{one['pending']:,}"]
        + (["", ""] if one["word_f1"] is None else [f"{one['word_f1']:.3f}", many(one["evaluated_at"], "label")])
        for arm, one in facts["arms"].items()
    ]
    yield from ("", table(["arm", "drawn", "labelled", "out", "test word F1", "measured at"], rows), "")
    if efforts := list(_efforts(facts["arms"])):
        yield from (table(["arm", "rows done", "code points", "corrections", "hours", "timed"], efforts), "")


def _efforts(arms: Mapping[str, Any]) -> Iterator[list[str]]:
    for arm, one in arms.items():
        if one["effort"]["rows"]:
            cells = "{rows:,} {code_points:,} {corrections:,} {hours:,.2f} {timed:.0%}".format(**one["effort"])
            yield [arm, *cells.split()]


def _lines(facts: Mapping[str, Any], campaign: str) -> Iterator[str]:
    yield "Round {rounds}: {labelled:,} labelled, {pending:,} out, {skipped:,} skipped, {cancelled:,} cancelled".format(
        **facts
    )
    titles = {"spent": "Ordered", "delivered": "Delivered", "retracted": "Retracted", "outstanding": "Still out"}
    for key, title in titles.items():
        if key == "retracted" and not facts[key]["sentences"]:
            continue
        money = "" if facts[key]["money"] is None else f", {facts[key]['money']:,.2f} {facts['currency']}".rstrip()
        owed = " to pay" if money and key == "delivered" else ""
        yield f"{title}: {many(facts[key]['sentences'], 'row')}, {facts[key]['code_points']:,} code points{money}{owed}"
    if (took := facts["effort"])["rows"]:
        note = timing_note(took["timed"], facts["cost_model"]["fitted_to"])
        yield f"Effort: {many(took['corrections'], 'correction')}, {took['hours']:,.2f} hours. {note}"
    yield _budget(facts)
    if facts["trained_on"] is not None:
        yield f"Model of {many(facts['trained_on'], 'label')}: {accuracy.in_words(facts['accuracy'])}"
    yield from (f"  {in_words(one)}" for one in facts["helps"])
    if len(facts["arms"]) > 1:
        yield from _arms(facts)
    if (agreement := facts["agreement"])["gap_agreement"] is not None:
        compared, share = many(agreement["compared"], "sentence", "has"), agreement["gap_agreement"]
        yield f"{compared} several answers, which differ on {agreement['disputed']:,} and agree at {share:.1%} of gaps"
    if facts["disputes"]:
        yield f"{many(facts['disputes'], 'sentence', 'has')} a tied or unsure gap: see `rayal disputes`"
    yield from far_off_lines(facts["far_off"], campaign)
    if facts["rejected"]:
        yield f"{many(facts['rejected'], 'delivered row', 'was')} rejected: see the campaign's rejects folder"
    yield from (f"Not read: {error}" for error in facts["unreadable"])
    if facts["outdated"]:
        outdated = many(facts["outdated"], "label", "predates")
        yield f"{outdated} guideline {facts['guideline']}; {facts['relabelling']:,} out to be relabelled"
    yield from facts["warnings"]
    yield facts["next"]
