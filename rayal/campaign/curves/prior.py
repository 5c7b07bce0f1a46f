"""What is believed about a campaign's curves before it has measured them."""

from rayal.campaign.curves.series import Series, grouped
from rayal.campaign.curves.units import cost_unit
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.errors import bad_file
from rayal.execution.runner import Runner
from rayal.settings.prior import Prior


def prior_of(settings: CampaignSettings, runner: Runner) -> Prior:
    """Return the prior in the settings, or the one fitted to the earlier campaign that they name."""
    if not settings.prior_from:
        return settings.prior
    earlier = Store.open(settings.prior_from)
    if not earlier.evaluations:
        raise bad_file(settings.prior_from, "this campaign has no round to take a prior from", "Change prior_from")
    earlier_settings = earlier.settings().model_copy(update={"half_samples": 0})
    series = Series(earlier, grouped(earlier, earlier.evaluations)[-1], earlier_settings, runner)
    return series.fit(cost_unit(earlier_settings), earlier_settings.prior).as_prior()
