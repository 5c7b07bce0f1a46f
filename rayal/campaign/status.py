"""Where a campaign stands, from its log alone."""

from typing import TypedDict

from rayal.campaign.labels.tally import Agreement, ArmTally, Size
from rayal.campaign.log.events import Delivered, Finished, Selected
from rayal.campaign.log.store import Store
from rayal.campaign.rounds.due import expiry_warning, idle_status
from rayal.campaign.rounds.publishing import batch_url, unpublished


class ArmStatus(ArmTally):
    """An arm's totals, and its latest test word F1 with the number of labels that it was measured at."""

    word_f1: float | None
    evaluated_at: int | None


class Status(TypedDict):
    """What `rayal status` prints. docs/campaigns.md explains each key."""

    labelled: int
    pending: int
    skipped: int
    cancelled: int
    spent: Size
    shared: int
    agreement: Agreement
    regime: int
    guideline: str
    outdated: int
    relabelling: int
    warnings: list[str]
    status: str
    rounds: int
    budget: int
    budget_unit: str
    arms: dict[str, ArmStatus]
    batch: str | None
    waiting_for: list[str]
    rejected: int
    unreadable: list[str]
    next: str


def status(store: Store) -> Status:
    settings, tally, rounds = store.settings(), store.tally, store.rounds
    state = idle_status(store, settings) or "ready"
    by_name = {event.name: event for event in store.events(Delivered)}
    latest = {event.sha256: event for event in store.events(Delivered) if by_name[event.name] is event}.values()
    return Status(
        labelled=tally["labelled"],
        pending=tally["pending"],
        skipped=tally["skipped"],
        cancelled=tally["cancelled"],
        spent=tally["spent"],
        shared=tally["shared"],
        agreement=tally["agreement"],
        regime=tally["regime"],
        guideline=tally["guideline"],
        outdated=tally["outdated"],
        relabelling=tally["relabelling"],
        warnings=[warning] if (warning := expiry_warning(store, settings)) else [],
        status=state,
        rounds=len(rounds),
        budget=settings.budget,
        budget_unit=settings.budget_unit,
        arms={arm: _arm(store, arm) for arm, own in tally["arms"].items() if arm in settings.arms or own["sentences"]},
        batch=batch_url(store, rounds[-1]) if rounds and not unpublished(store, Selected) else None,
        waiting_for=[batch_url(store, rounds[int(number) - 1]) for number in tally["pending_by_round"]],
        rejected=sum(event.counts["rejected"] for event in latest),
        unreadable=[event.error for event in latest if event.error],
        next=_advice(store, state),
    )


def _arm(store: Store, arm: str) -> ArmStatus:
    point = next((point for one in store.evaluations[-1:] for point in one.points if point.arm == arm), None)
    word_f1, evaluated_at = (point.word_f1, point.sentences) if point else (None, None)
    return ArmStatus(**store.tally["arms"][arm], word_f1=word_f1, evaluated_at=evaluated_at)


def _advice(store: Store, state: str) -> str:
    if state == "waiting":
        return (
            f"Put the answers to {batch_url(store, store.rounds[-1])} in {store.path('inbox')}, then run "
            "`rayal round`. `rayal cancel` stops waiting for them."
        )
    if state == "finished":
        return f"Finished: {list(store.events(Finished))[-1].reason}. `rayal export` gives the labels and the model."
    return "Run `rayal round`."
