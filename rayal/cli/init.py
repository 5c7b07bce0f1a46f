"""The `rayal init` command."""

from typing import Annotated, Any

import rayal
from rayal.cli import options
from rayal.cli.groups import settings_of
from rayal.cli.terminal import finish


def init(
    campaign: options.Campaign,
    *,
    pool: options.Pool,
    train: options.Train = [],
    validation: options.Validation = [],
    test: options.Test = [],
    words: options.Words = [],
    settings: Annotated[dict[str, Any], settings_of("init", "rayal.campaign.settings:CampaignSettings")],
    reading: options.Reading,
    as_json: options.Json = False,
) -> None:
    """Start a campaign. Its first batch buys any set of labels that is not given.

    Its other settings are in CAMPAIGN/campaign.toml.
    """
    made = rayal.Campaign.init(
        campaign, pool=pool, train=train, validation=validation, test=test, words=words, **reading, **settings
    )
    sizes = {"seed": made["seed_sentences"], "validation": made["validation_sentences"], "test": made["test_sentences"]}
    lines = [
        f"Copied in {size:,} {part} sentences" if size else f"The first batch will buy a {part} set"
        for part, size in sizes.items()
    ]
    finish(made, as_json, *lines, f"Read {made['campaign']}/campaign.toml, then run: rayal round {campaign}")
