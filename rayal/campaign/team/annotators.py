"""Each annotator's figures and pay, from the tally alone."""

from collections.abc import Sequence
from typing import TypedDict

from rayal.campaign.labels import people
from rayal.campaign.labels.answer import voter_of
from rayal.campaign.labels.effort import Counts, cost_model, effort
from rayal.campaign.labels.ledger import Ledger
from rayal.campaign.labels.people import Differences, Figures
from rayal.campaign.labels.tally import Tally
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.far_off import far_off
from rayal.formats import FORMATS
from rayal.formats.names import output_format
from rayal.io import archives
from rayal.stats.cost import CostModel
from rayal.storage.outputs import check_output, publish

_WORTH_SHOWING = 0.15
"""A person's share overlooked is shown once its standard error is this small."""


class Annotator(TypedDict):
    """One person's figures. docs/reference/results.md explains each key."""

    rows: int
    code_points: int
    gaps: int
    skips: int
    out: int
    retracted: int
    comments: int
    unchanged: float | None
    overlooked: float | None
    compared: int
    word_f1_with_others: float | None
    checks: int
    word_f1_on_checks: float | None
    pay: float | None
    retracted_pay: float | None
    far_off: str | None
    corrections: int
    hours: float
    recorded_hours: float
    timed: float | None


class AnnotatorsResult(TypedDict):
    """Everyone's figures by name, with unsigned work under the empty name, and the sheet if one was written."""

    annotators: dict[str, Annotator]
    currency: str
    cost_model: dict[str, float]
    path: str | None


def annotators(store: Store, out: str | None, to: str | None, overwrite: bool) -> AnnotatorsResult:
    settings, known = store.settings(), store.tally["people"]
    named, voters = far_off(known), set(map(voter_of, known))
    newcomers = {voter: name for name in settings.team if (voter := voter_of(name)) not in voters}
    everyone = known | people.summary(Ledger(names=newcomers), Counts(), {})
    model = cost_model(store.tally["timings"])
    found = {
        name: _annotator(one, _pay(one, settings, store.tally), named.get(name), model)
        for name, one in sorted(everyone.items(), key=lambda item: (not item[0], voter_of(item[0])))
        if name or one["rows"] or one["out"] or any(one["retracted"])
    }
    if out is not None:
        _write_sheet(found, settings.currency, out, to, overwrite)
    return AnnotatorsResult(annotators=found, currency=settings.currency, cost_model=model._asdict(), path=out)


def _pay(one: Figures, settings: CampaignSettings, tally: Tally) -> Sequence[float | None]:
    """The price of a person's work, and of their retracted work."""
    if tally["money"]:
        return one["pay"]
    works = (one["rows"], one["code_points"], one["gaps"]), one["retracted"]
    return [settings.price(*work) if any(settings.prices) else None for work in works]


def _annotator(one: Figures, pay: Sequence[float | None], reason: str | None, model: CostModel) -> Annotator:
    took = effort(one["effort"], model)
    return Annotator(
        rows=one["rows"],
        code_points=one["code_points"],
        gaps=one["gaps"],
        skips=one["skips"],
        out=one["out"],
        retracted=one["retracted"][0],
        comments=one["comments"],
        unchanged=_share(*one["unchanged"]),
        overlooked=_overlooked(one),
        compared=Differences(*one["others"]).rows,
        word_f1_with_others=_share(*one["words"][2:]),
        checks=Differences(*one["checks"]).rows,
        word_f1_on_checks=_share(*one["words"][:2]),
        pay=pay[0],
        retracted_pay=pay[1],
        far_off=reason,
        corrections=took["corrections"],
        hours=took["hours"],
        recorded_hours=took["recorded_hours"],
        timed=took["timed"],
    )


def _overlooked(person: Figures) -> float | None:
    overlooking = people.overlooking_of(person)
    return overlooking.share if overlooking.error <= _WORTH_SHOWING else None


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _write_sheet(found: dict[str, Annotator], currency: str, out: str, to: str | None, overwrite: bool) -> None:
    import pyarrow as pa

    writers = {name: write for name in FORMATS if (write := FORMATS[name].write_table)}
    write = writers[output_format(out, to, writers, "--to")]
    check_output(out, overwrite)
    rows: list[dict[str, object]] = [{"annotator": name, **one, "currency": currency} for name, one in found.items()]
    columns = {key: [row[key] for row in rows] for key in ("annotator", *Annotator.__annotations__, "currency")}
    publish({out: archives.packed(out, write(pa.table(columns)))}, overwrite)
