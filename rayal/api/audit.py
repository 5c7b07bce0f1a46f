"""Audit files of labels. `Campaign.audit` does the same for a campaign's."""

import os

from rayal.api.values import Labels, taking_values
from rayal.campaign.corrections import audit as audits
from rayal.campaign.intake.label_sets import label_rows
from rayal.execution.executor import Compute
from rayal.formats.reader import ReadOptions
from rayal.storage.files import Location, urls_of


@taking_values(labels=["train"])
def audit(
    train: Labels,
    out: Location,
    *,
    n: int = 200,
    word: str | None = None,
    model: str | None = None,
    seed: int | None = None,
    device: str | None = None,
    to: str | None = None,
    overwrite: bool = False,
    label_format: str | None = None,
    encoding: str | None = None,
    compute: Compute | None = None,
) -> audits.AuditResult:
    """Write the labels that are likeliest to be wrong, or those that cut `word` another way, as a batch."""
    training = audits.training_of(model or "feedforward", seed or 0, device or "cpu")
    labels = audits.labels_in_files(label_rows(urls_of(train), ReadOptions(label_format, encoding)))
    return audits.audit(labels, audits.Request(os.fspath(out), to, overwrite, n, word), training, compute)
