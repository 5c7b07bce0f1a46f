"""A campaign's report and a batch's preview. Each is one file that loads nothing."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rayal.campaign.analysis.report_facts import ReportFacts
from rayal.messages.wording import many
from rayal.models.facts import accuracy_in_words
from rayal.pipeline.facts import DoubtfulSample
from rayal.report import campaign_charts
from rayal.report.style import COLOURS
from rayal.stats import wording
from rayal.stats.profile import ProfileSummary

_DOMAINS_SHOWN = len(COLOURS) - 1


def campaign_page(facts: ReportFacts) -> bytes:
    """Return a campaign's report as HTML."""
    pool = facts["batches"][-1]["profiles"]["pool"] if facts["batches"] else None
    return _render("campaign.html", pool, conclusion=facts["verdict"], **facts)


def preview_page(manifest: Mapping[str, Any], samples: list[DoubtfulSample]) -> bytes:
    """Return the preview of one batch as HTML."""
    return _render("preview.html", manifest["profiles"]["pool"], manifest=manifest, samples=samples)


def _render(template: str, pool: ProfileSummary | None, **values: object) -> bytes:
    environment = Environment(loader=PackageLoader("rayal.report"), autoescape=True, undefined=StrictUndefined)
    environment.filters["many"] = many
    environment.filters["as"] = _formatted
    palette = dict(zip(list(pool["domains"])[:_DOMAINS_SHOWN], COLOURS, strict=False)) if pool else {}
    environment.globals.update(
        charts=campaign_charts, wording=wording, palette=palette, accuracy_in_words=accuracy_in_words
    )
    return environment.get_template(template).render(values).encode()


def _formatted(number: float | None, form: str) -> str:
    """Write a number with a true minus sign. None is the end of an interval that has none."""
    return "no bound" if number is None else format(number, form).replace("-", "−")
