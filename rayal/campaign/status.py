"""Where a campaign stands, from its log alone."""

from typing import Any

from rayal.campaign.log.events import Delivered, Finished
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.due import batch_url, expiry_warning, idle_status, unpublished

_FROM_THE_TALLY = (
    *("labelled", "pending", "skipped", "cancelled", "spent", "shared"),
    *("agreement", "regime", "guideline", "outdated", "relabelling"),
)


def status(store: Store) -> dict[str, Any]:
    settings, tally, rounds = store.settings(), store.tally, store.rounds
    state = idle_status(store, settings) or "ready"
    points = {point.arm: point for evaluation in store.evaluations[-1:] for point in evaluation.points}
    arms = {
        arm: counts | {"word_f1": points[arm].word_f1 if arm in points else None}
        | {"evaluated_at": points[arm].sentences if arm in points else None}
        for arm, counts in tally["arms"].items()
        if arm in settings.arms or counts["sentences"]
    }  # fmt: skip
    by_name = {event.name: event for event in store.events(Delivered)}
    latest = {event.sha256: event for event in store.events(Delivered) if by_name[event.name] is event}.values()
    waiting_for = [batch_url(store, rounds[int(number) - 1]) for number in tally["pending_by_round"]]
    return {key: tally[key] for key in _FROM_THE_TALLY} | {
        "warnings": [warning] if (warning := expiry_warning(store, settings)) else [],
        "status": state,
        "rounds": len(rounds),
        "budget": settings.budget,
        "budget_unit": settings.budget_unit,
        "arms": arms,
        "batch": batch_url(store, rounds[-1]) if rounds and not unpublished(store) else None,
        "waiting_for": waiting_for,
        "rejected": sum(event.counts["rejected"] for event in latest),
        "unreadable": [event.error for event in latest if event.error],
        "next": _advice(store, state),
    }


def _advice(store: Store, state: str) -> str:
    if state == "waiting":
        return (
            f"Put the answers to {batch_url(store, store.rounds[-1])} in {store.path('inbox')}, then run "
            "`rayal round`. `rayal cancel` stops waiting for them."
        )
    if state == "finished":
        return f"Finished: {list(store.events(Finished))[-1].reason}. `rayal export` gives the labels and the model."
    return "Run `rayal round`."
