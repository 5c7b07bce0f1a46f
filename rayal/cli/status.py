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


def _lines(facts: Mapping[str, Any], campaign: str) -> Iterator[str]:
    states = "{labelled:,} labelled, {pending:,} out, {skipped:,} skipped, {cancelled:,} cancelled".format(**facts)
    yield f"Round {facts['rounds']}: {states}"
    yield from _work_lines(facts)
    yield _budget_line(facts)
    if facts["trained_on"] is not None:
        yield f"Model of {many(facts['trained_on'], 'label')}: {accuracy.in_words(facts['accuracy'])}"
    for help in facts["helps"]:
        yield f"  {in_words(help)}"
    if len(facts["arms"]) > 1:
        yield from _arm_lines(facts)
    yield from _team_lines(facts, campaign)
    yield from _problem_lines(facts)
    yield facts["next"]


def _work_lines(facts: Mapping[str, Any]) -> Iterator[str]:
    """Say what was ordered, what has become of it, and how long it took."""
    titles = {"spent": "Ordered", "delivered": "Delivered", "retracted": "Retracted", "outstanding": "Still out"}
    for key, title in titles.items():
        work = facts[key]
        if key == "retracted" and not work["sentences"]:
            continue
        line = f"{title}: {many(work['sentences'], 'row')}, {work['code_points']:,} code points"
        if work["money"] is not None:
            line += f", {work['money']:,.2f} {facts['currency']}".rstrip()
            if key == "delivered":
                line += " to pay"
        yield line
    effort = facts["effort"]
    if effort["rows"]:
        note = timing_note(effort["timed"], facts["cost_model"]["fitted_to"])
        yield f"Effort: {many(effort['corrections'], 'correction')}, {effort['hours']:,.2f} hours. {note}"


def _budget_line(facts: Mapping[str, Any]) -> str:
    """Say how much of the budget is used. Late answers, or a lowered budget, can put a campaign over."""
    unit = facts["budget_unit"]
    used = facts["budget_used"]
    budget = facts["budget"]
    form = ",.2f" if unit in ("hours", "money") else ",.0f"
    unit_name = (facts["currency"] or "in pay") if unit == "money" else unit.replace("_", " ")
    line = f"Budget: {used:{form}} of {budget:{form}} {unit_name}"
    if used > budget:
        line += f" ({used - budget:{form}} over the budget)"
    return line


def _arm_lines(facts: Mapping[str, Any]) -> Iterator[str]:
    if facts["shared"]:
        yield f"{many(facts['shared'], 'sentence', 'serves')} both arms"
    arms = facts["arms"]
    sizes = [[name, *_size_cells(arm)] for name, arm in arms.items()]
    yield ""
    yield table(["arm", "drawn", "labelled", "out", "test word F1", "measured at"], sizes)
    yield ""
    efforts = [[name, *_effort_cells(arm["effort"])] for name, arm in arms.items() if arm["effort"]["rows"]]
    if efforts:
        yield table(["arm", "rows done", "code points", "corrections", "hours", "timed"], efforts)
        yield ""


def _size_cells(arm: Mapping[str, Any]) -> list[str]:
    counts = [f"{arm[key]:,}" for key in ("sentences", "labelled", "pending")]
    if arm["word_f1"] is None:
        return [*counts, "", ""]
    return [*counts, f"{arm['word_f1']:.3f}", many(arm["evaluated_at"], "label")]


def _effort_cells(effort: Mapping[str, Any]) -> list[str]:
    counts = [f"{effort[key]:,}" for key in ("rows", "code_points", "corrections")]
    return [*counts, f"{effort['hours']:,.2f}", f"{effort['timed']:.0%}"]


def _team_lines(facts: Mapping[str, Any], campaign: str) -> Iterator[str]:
    agreement = facts["agreement"]
    if agreement["gap_agreement"] is not None:
        yield (
            f"{many(agreement['compared'], 'sentence', 'has')} several answers, "
            f"which differ on {agreement['disputed']:,} and agree at {agreement['gap_agreement']:.1%} of gaps"
        )
    if facts["disputes"]:
        yield f"{many(facts['disputes'], 'sentence', 'has')} a tied or unsure gap: see `rayal disputes`"
    yield from far_off_lines(facts["far_off"], campaign)


def _problem_lines(facts: Mapping[str, Any]) -> Iterator[str]:
    if facts["rejected"]:
        yield f"{many(facts['rejected'], 'delivered row', 'was')} rejected: see the campaign's rejects folder"
    for error in facts["unreadable"]:
        yield f"Not read: {error}"
    if facts["outdated"]:
        outdated = many(facts["outdated"], "label", "predates")
        yield f"{outdated} guideline {facts['guideline']}; {facts['relabelling']:,} out to be relabelled"
    yield from facts["warnings"]
