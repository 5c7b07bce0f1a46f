"""`rayal init`."""

from typing import Annotated, Any

from typer import Option

import rayal
from rayal.cli import options
from rayal.cli.terminal import finish


def init(
    campaign: options.Campaign,
    *,
    pool: options.Pool,
    train: options.Train,
    validation: options.Validation,
    test: options.Test,
    n: Annotated[int, Option("-n", help="Sentences a round, for each arm.")] = 1000,
    budget: Annotated[int, Option(help="What each arm may draw in all.")] = 15_000,
    budget_unit: Annotated[str, Option(help="sentences or code_points.")] = "sentences",
    control: Annotated[bool, Option(help="Buy a random batch beside each active one.")] = True,
    suggestions: Annotated[bool, Option(help="Show annotators a model's segmentation.")] = True,
    batch_format: Annotated[
        str, Option(help="jsonl, parquet, csv, tsv, xlsx, pipe, label-studio or doccano.")
    ] = "jsonl",
    strategy: options.Strategy = "margin",
    partial: options.Partial = False,
    replicas: options.Replicas = 10,
    model: options.Model = "feedforward",
    text_column: options.TextColumn = "text",
    domain_column: options.DomainColumn = None,
    skip_corrupt: options.SkipCorrupt = False,
    label_format: options.LabelFormat = None,
    encoding: options.Encoding = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Start a campaign. Its other settings are in CAMPAIGN/campaign.toml."""
    flags: dict[str, Any] = dict(locals()) | {"domain_column": domain_column or ""}
    del flags["campaign"], flags["as_json"]
    made = rayal.Campaign.init(campaign, **flags)
    finish(
        made,
        as_json,
        "Copied in {seed_sentences:,} seed, {validation_sentences:,} validation and {test_sentences:,} test "
        "sentences".format(**made),
        f"Read {made['campaign']}/campaign.toml, then run: rayal round {campaign}",
    )
