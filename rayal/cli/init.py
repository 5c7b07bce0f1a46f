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
    train: options.Train,
    validation: options.Validation,
    test: options.Test,
    settings: Annotated[dict[str, Any], settings_of("init", "rayal.campaign.settings:CampaignSettings")],
    reading: options.Reading,
    as_json: options.Json = False,
) -> None:
    """Start a campaign. Its other settings are in CAMPAIGN/campaign.toml."""
    made = rayal.Campaign.init(
        campaign, pool=pool, train=train, validation=validation, test=test, **reading, **settings
    )
    finish(
        made,
        as_json,
        "Copied in {seed_sentences:,} seed, {validation_sentences:,} validation and {test_sentences:,} test "
        "sentences".format(**made),
        f"Read {made['campaign']}/campaign.toml, then run: rayal round {campaign}",
    )
