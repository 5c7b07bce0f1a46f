"""Each annotator's figures and pay, from the tally alone."""

from collections.abc import Sequence
from typing import TypedDict

from rayal.campaign.labels import people
from rayal.campaign.labels.answer import UNSIGNED, voter_of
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
    """Return everyone's figures, and write them as a sheet to `out` if that is given."""
    settings = store.settings()
    tally = store.tally
    reasons = far_off(tally["people"])
    model = cost_model(tally["timings"])
    by_name = {
        name: _annotator(person, _pay(person, settings, tally), reasons.get(name), model)
        for name, person in _everyone(settings, tally).items()
    }
    if out is not None:
        _write_sheet(by_name, settings.currency, out, to, overwrite)
    return AnnotatorsResult(annotators=by_name, currency=settings.currency, cost_model=model._asdict(), path=out)


def _everyone(settings: CampaignSettings, tally: Tally) -> dict[str, Figures]:
    """Return the figures of the team and of all who have worked, by name, and then those of any unsigned work."""
    voters = set(map(voter_of, tally["people"]))
    newcomers = {voter: name for name in settings.team if (voter := voter_of(name)) not in voters}
    figures = tally["people"] | people.summary(Ledger(names=newcomers), Counts(), {})
    unsigned = figures.pop(UNSIGNED, None)
    everyone = {name: figures[name] for name in sorted(figures, key=voter_of)}
    if unsigned and (unsigned["rows"] or unsigned["out"] or any(unsigned["retracted"])):
        everyone[UNSIGNED] = unsigned
    return everyone


def _pay(person: Figures, settings: CampaignSettings, tally: Tally) -> Sequence[float | None]:
    """Return the price of a person's work, and of their retracted work. Unpriced work is at today's prices."""
    if tally["money"]:
        return person["pay"]
    if not any(settings.prices):
        return [None, None]
    return [settings.price(person["rows"], person["code_points"], person["gaps"]), settings.price(*person["retracted"])]


def _annotator(person: Figures, pay: Sequence[float | None], reason: str | None, model: CostModel) -> Annotator:
    took = effort(person["effort"], model)
    kept_pay, retracted_pay = pay
    matching_checks, words_in_checks, matching_others, words_with_others = person["words"]
    return Annotator(
        rows=person["rows"],
        code_points=person["code_points"],
        gaps=person["gaps"],
        skips=person["skips"],
        out=person["out"],
        retracted=person["retracted"][0],
        comments=person["comments"],
        unchanged=_share(*person["unchanged"]),
        overlooked=_overlooked(person),
        compared=Differences(*person["others"]).rows,
        word_f1_with_others=_share(matching_others, words_with_others),
        checks=Differences(*person["checks"]).rows,
        word_f1_on_checks=_share(matching_checks, words_in_checks),
        pay=kept_pay,
        retracted_pay=retracted_pay,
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


def _write_sheet(by_name: dict[str, Annotator], currency: str, out: str, to: str | None, overwrite: bool) -> None:
    import pyarrow as pa

    writers = {name: write for name in FORMATS if (write := FORMATS[name].write_table)}
    write = writers[output_format(out, to, writers, "--to")]
    check_output(out, overwrite)
    rows: list[dict[str, object]] = [
        {"annotator": name, **person, "currency": currency} for name, person in by_name.items()
    ]
    columns = {key: [row[key] for row in rows] for key in ("annotator", *Annotator.__annotations__, "currency")}
    publish({out: archives.packed(out, write(pa.table(columns)))}, overwrite)
