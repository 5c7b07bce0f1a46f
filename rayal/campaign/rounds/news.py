"""What a round tells the lead as it works: what came in, and how good the model is.

Everything else is logged at the DEBUG level, which `rayal round --verbose` shows.
"""

import logging

from rayal.campaign.log.events import Evaluation
from rayal.campaign.log.store import Store
from rayal.execution.runner import Runner
from rayal.messages.wording import many
from rayal.models import facts
from rayal.models.segmenter import Segmenter
from rayal.stats import accuracy

log = logging.getLogger(__name__)


def report_labels(store: Store) -> None:
    """Say how many labels have come since the last batch, and what the campaign has in all."""
    ledger = store.ledger()
    bought = (entry for entries in ledger.parts.values() for entry in entries.values() if not entry.is_given)
    winners = (entry.winner for entry in bought if entry.state == "labelled")
    new_labels = sum(winner.round == ledger.rounds for winner in winners if winner)
    training_labels = sum(entry.state == "labelled" for entry in ledger.training())
    sizes = store.tally["given"]
    log.info(
        "%s come in since the last batch. The campaign has %s for training, %s for validation and %s for testing.",
        many(new_labels, "label", "has") if new_labels else "No label has",
        f"{training_labels:,}",
        f"{sizes['validation']:,}",
        f"{sizes['test']:,}",
    )


def report_model(store: Store, evaluation: Evaluation, model: Segmenter) -> None:
    """Give the model's accuracy, and say if something that the lead supplied was of no use to it."""
    log.info("Model: %s.", accuracy.in_words(store.accuracy_of(evaluation.current)))
    for help_facts in model.training.get("helps", ()):
        is_surprising = help_facts["use"] == "left_out" and help_facts["help"] != "pool"
        log.log(logging.INFO if is_surprising else logging.DEBUG, "%s", facts.in_words(help_facts))


def report_reuse(runner: Runner) -> None:
    """Say which tasks were not run, because the cache had their results."""
    if runner.reused:
        log.debug("Reused stored results: %s", ", ".join(f"{count} {step}" for step, count in runner.reused.items()))
