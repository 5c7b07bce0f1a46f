"""The `rayal init` command."""

from typing import Annotated, Any

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.terminal import finish
from rayal.progress import duration
from rayal.wording import many


def init(
    campaign: options.Campaign,
    *,
    pool: options.Pool,
    train: options.Train = [],
    validation: options.Validation = [],
    test: options.Test = [],
    words: options.Words = [],
    base: options.Base = None,
    settings: Annotated[dict[str, Any], settings_of("init", "rayal.campaign.settings:CampaignSettings")],
    reading: options.Reading,
    as_json: options.Json = False,
) -> None:
    """Start a campaign. It buys any set of labels that is not given.

    Its other settings are in CAMPAIGN/campaign.toml.
    """
    made = rayal.Campaign.init(
        campaign,
        pool=pool,
        train=train,
        validation=validation,
        test=test,
        words=words,
        base=base,
        **reading,
        **settings,
    )
    sizes = {"seed": made["seed_sentences"], "validation": made["validation_sentences"], "test": made["test_sentences"]}
    lines = [f"Copied in {size:,} {part} sentences." for part, size in sizes.items() if size]
    if made["partial"]:
        lines.append("The rounds will ask about stretches of a few words, and not about whole rows.")
    cost = made["first_batch"]
    money = f", and cost about {cost['money']:,.2f}" * bool(cost["money"])
    lines.append(
        f"The first batch will have about {many(cost['sentences'], 'row')} and {cost['code_points']:,} code points. "
        f"It should take about {duration(3600 * cost['hours'])} of work{money}."
    )
    command = "serve" if settings.get("team") else "round"
    finish(
        made,
        as_json,
        *lines,
        f"The settings are in {made['campaign']}/campaign.toml. Next, run: rayal {command} {campaign}",
    )
