"""Where a campaign stands, from its log alone."""

from collections.abc import Iterator
from typing import Any, TypedDict

from rayal.campaign import budget
from rayal.campaign.budget import PricedWork
from rayal.campaign.intake import spool
from rayal.campaign.labels.effort import Effort, cost_model, effort
from rayal.campaign.labels.tally import Agreement, ArmTally
from rayal.campaign.log.events import BatchEvent, Finished, Requeued
from rayal.campaign.log.lease import Holder, describe, holder_of
from rayal.campaign.log.store import Store
from rayal.campaign.model.trust import overlap_warning, seen_test_warning, staleness_warning
from rayal.campaign.rounds.due import expiry_warning, idle_status, latest_batch
from rayal.campaign.rounds.last_run import last_run_warning
from rayal.campaign.rounds.publication import batch_url
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.far_off import far_off
from rayal.campaign.team.links import Links
from rayal.errors import RayalError
from rayal.messages.wording import many
from rayal.stats.accuracy import Accuracy
from rayal.stats.cost import CostModel


class ArmStatus(ArmTally):
    """An arm's totals, and its latest test word F1 with the number of labels that it was measured at."""

    word_f1: float | None
    evaluated_at: int | None
    effort: Effort


class Status(TypedDict):
    """What `rayal status` prints. docs/reference/results.md explains each key."""

    labelled: int
    pending: int
    skipped: int
    cancelled: int
    spent: PricedWork
    delivered: PricedWork
    retracted: PricedWork
    outstanding: PricedWork
    effort: Effort
    cost_model: dict[str, float]
    currency: str
    shared: int
    agreement: Agreement
    disputes: int
    far_off: dict[str, str]
    regime: int
    guideline: str
    outdated: int
    relabelling: int
    warnings: list[str]
    status: str
    lease: Holder | None
    rounds: int
    accuracy: Accuracy | None
    word_f1: float | None
    trained_on: int | None
    test_sentences: int
    helps: list[dict[str, Any]]
    budget: float
    budget_used: float
    budget_unit: str
    arms: dict[str, ArmStatus]
    batch: str | None
    waiting_for: list[str]
    rejected: int
    unreadable: list[str]
    next: str


def status(store: Store) -> Status:
    settings = store.settings()
    tally = store.tally
    state = idle_status(store, settings) or "ready"
    batch = latest_batch(store)
    account = budget.account(settings, tally)
    money = [work["money"] for work in account.values() if work["money"] is not None]
    latest = store.evaluations[-1].current if store.evaluations else None
    accuracy = store.accuracy
    waiting_for = _batches_out(store)
    model = cost_model(tally["timings"])
    holder = holder_of(store.path("leases"))
    arms = [arm for arm, totals in tally["arms"].items() if arm in settings.arms or totals["sentences"]]
    return Status(
        labelled=tally["labelled"],
        pending=tally["pending"],
        skipped=tally["skipped"],
        cancelled=tally["cancelled"],
        spent=PricedWork(**tally["spent"], money=sum(money) if money else None),
        delivered=account["kept"],
        retracted=account["retracted"],
        outstanding=account["out"],
        effort=effort(tally["effort"]["all"], model),
        cost_model=model._asdict(),
        currency=settings.currency,
        shared=tally["shared"],
        agreement=tally["agreement"],
        disputes=tally["disputes"],
        far_off=far_off(tally["people"]),
        regime=tally["regime"],
        guideline=tally["guideline"],
        outdated=tally["outdated"],
        relabelling=tally["relabelling"],
        warnings=[*problems(store, settings), *filter(None, _work_in_hand(store, holder))],
        status=state,
        lease=holder,
        rounds=len(store.rounds),
        accuracy=accuracy,
        word_f1=accuracy["word_f1"] if accuracy else None,
        trained_on=latest.trained_on if latest else None,
        test_sentences=len(store.blobs.get_json(latest.counts_blob)) if latest else 0,
        helps=store.evaluations[-1].helps if latest else [],
        budget=settings.budget,
        budget_used=budget.used(settings, tally),
        budget_unit=settings.budget_unit,
        arms={arm: _arm(store, arm, model) for arm in arms},
        batch=batch_url(store, batch) if batch else None,
        waiting_for=waiting_for,
        rejected=tally["rejected"],
        unreadable=store.unreadable(),
        next=_advice(store, state, waiting_for, holder),
    )


def _batches_out(store: Store) -> list[str]:
    """Return the URLs of the batches that have rows out. No round waits for a relabel batch, so none is listed."""
    batches = (batch for batch in store.events(BatchEvent) if not isinstance(batch, Requeued))
    return [batch_url(store, batch) for batch in batches if batch.name in store.tally["out_by_batch"]]


def _arm(store: Store, arm: str, model: CostModel) -> ArmStatus:
    latest_points = store.evaluations[-1].points if store.evaluations else []
    point = next((point for point in latest_points if point.arm == arm), None)
    word_f1 = point.word_f1 if point and store.accuracy_of(point) else None
    evaluated_at = point.sentences if point else None
    took = effort(store.tally["effort"][arm], model)
    return ArmStatus(**store.tally["arms"][arm], word_f1=word_f1, evaluated_at=evaluated_at, effort=took)


def problems(store: Store, settings: CampaignSettings) -> list[str]:
    """Return the warnings that a campaign which runs normally does not have."""
    return list(filter(None, _problems(store, settings)))


def _problems(store: Store, settings: CampaignSettings) -> Iterator[str | None]:
    yield expiry_warning(store, settings)
    try:
        store.check_whole()
    except RayalError as error:
        yield str(error)
    holder = holder_of(store.path("leases"))
    yield last_run_warning(store, holder is not None)
    yield describe(holder) if holder and holder["stuck"] else None
    yield overlap_warning(store, *store.evaluations[-1:])
    yield seen_test_warning(store)
    if count := store.tally["unissued"]:
        yield f"{many(count, 'answered sentence', 'is')} from a batch that the log lacks, and will count once drawn."


def _work_in_hand(store: Store, holder: Holder | None) -> Iterator[str | None]:
    """Say what is running, and what the figures do not hold yet."""
    yield describe(holder) if holder and not holder["stuck"] else None
    if teacher := holder_of(store.path("leases", "teaching")):
        yield f"The model is learning from the pool. {describe(teacher)}"
    if count := spool.count(store):
        yield f"{many(count, 'saved answer', 'is')} not counted until the next round, or `rayal ingest`."
    if store.evaluations:
        yield staleness_warning(store, store.evaluations[-1], len(store.history))


def _advice(store: Store, state: str, waiting_for: list[str], holder: Holder | None) -> str:
    """Return what the lead should do next."""
    team_may_be_at_work = state != "finished" and not holder and store.settings().team
    if team_may_be_at_work and (address := Links(store).noted_base()):
        return (
            f"The team answers at {address}, where the lead's link shows the progress. "
            "Keep `rayal serve` running, and it starts each round."
        )
    if state == "waiting":
        return (
            f"Put the answers to {' and '.join(waiting_for[-2:])} in {store.path('inbox')}, then run `rayal round`. "
            "`rayal export --set pending` writes the rows that are still out, and `rayal cancel` stops waiting."
        )
    if state == "finished":
        return f"Finished: {list(store.events(Finished))[-1].reason}. `rayal export` gives the labels and the model."
    if holder:
        return "End the stuck process, and run `rayal round`." if holder["stuck"] else "Wait for that work to end."
    if store.tally["disputes"] >= store.tally["given"]["seed"] > 0:
        return "Settle the unsure and tied gaps with `rayal disputes`, and then run `rayal round`."
    return "Run `rayal round`."
