"""The campaign's report and the batch preview. Each is one file that loads nothing."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rayal.pipeline.facts import DoubtfulSample
from rayal.report import campaign_charts
from rayal.report.plotting import COLOURS

_DOMAINS_SHOWN = len(COLOURS) - 1


def campaign_page(facts: Mapping[str, Any]) -> bytes:
    pool = facts["batches"][-1]["profiles"]["pool"] if facts["batches"] else None
    return _render("campaign.html", pool, **facts)


def preview_page(manifest: Mapping[str, Any], samples: list[DoubtfulSample]) -> bytes:
    return _render("preview.html", manifest["profiles"]["pool"], manifest=manifest, samples=samples)


def _render(name: str, pool: Mapping[str, Any] | None, **values: Any) -> bytes:
    environment = Environment(loader=PackageLoader("rayal.report"), autoescape=True, undefined=StrictUndefined)
    environment.filters["as"] = lambda value, form: (
        "no bound" if value is None else format(value, form).replace("-", "−")
    )
    palette = dict(zip(list(pool["domains"])[:_DOMAINS_SHOWN], COLOURS, strict=False)) if pool else {}
    environment.globals.update(charts=campaign_charts, palette=palette)
    return environment.get_template(name).render(values).encode()
