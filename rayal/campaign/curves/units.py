"""The units in which a learning curve counts what has been bought."""

from typing import Literal

from rayal.campaign.settings import CampaignSettings

Unit = Literal["sentences", "code_points", "gaps", "corrections", "hours", "money"]


def cost_unit(settings: CampaignSettings) -> Unit:
    """Return the unit that stands for cost: money if there are prices, and otherwise hours or text.

    It is not sentences, because chosen ones tend to be longer, nor gaps, which leave out the text read around them.
    """
    if settings.price(1, 1, 1):
        return "money"
    return "hours" if settings.partial else "code_points"
