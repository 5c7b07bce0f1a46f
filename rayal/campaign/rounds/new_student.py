"""The two moments at which a round can teach a new student, and commit it.

It teaches before it draws, so that the batch has the best suggestions. Where people would wait for that, it issues the
batch first and teaches afterwards, while later rounds can run.
"""

import logging

from rayal.campaign.log.events import Taught
from rayal.campaign.log.lease import leased
from rayal.campaign.log.store import Store
from rayal.campaign.model.models import Models
from rayal.campaign.model.round_pool import campaign_runner
from rayal.campaign.rounds.due import is_teaching_put_off
from rayal.campaign.settings import CampaignSettings
from rayal.errors import in_a_sentence
from rayal.execution.executor import Compute

log = logging.getLogger(__name__)


def teach_first(store: Store, models: Models) -> Models:
    """Commit a new student, and return the models that start from it. A teaching that fails holds up no batch."""
    based_on = len(store.history)
    try:
        taught = models.taught()
    except Exception as error:
        log.warning("%s The round goes on without learning from the pool.", in_a_sentence(error))
        return models
    assert taught.student is not None
    event = taught.student.event(store, based_on)
    store.commit(lambda: event)
    return Models.now(store, models.settings, models.source.runner)


def teach_afterwards(store: Store, settings: CampaignSettings, compute: Compute | None) -> None:
    """Do the teaching that a round put off. It has a lease of its own, so the next round need not wait for it."""
    with leased(store.path("leases", "teaching"), settings.lease_seconds) as lease:
        store.refresh()
        if lease is None or not is_teaching_put_off(store, settings):
            return
        based_on = len(store.history)
        evaluations_before = len(store.evaluations)
        with campaign_runner(store, compute) as runner:
            taught = Models.now(store, settings, runner).taught()
            evaluation = taught.evaluate(store.blobs, based_on)
        assert taught.student is not None
        event = taught.student.event(store, based_on)

        def decide() -> Taught | None:
            has_newer_student = any(other.based_on >= based_on for other in store.events(Taught))
            if has_newer_student:
                return None
            has_newer_evaluation = len(store.evaluations) > evaluations_before
            return event if has_newer_evaluation else event.model_copy(update={"evaluation": evaluation})

        store.commit(decide)
