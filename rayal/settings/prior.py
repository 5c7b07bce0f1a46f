"""What a campaign expects of its learning curve before it has measured one."""

from pydantic import ConfigDict, Field

from rayal.settings.declaration import Settings


class Prior(Settings):
    """What is expected of a learning curve. A spread is the standard deviation of the log, or of headroom itself."""

    model_config = ConfigDict(allow_inf_nan=False)

    exponent: float = Field(0.35, gt=0)
    exponent_spread: float = Field(0.5, ge=0, le=5)
    headroom: float = Field(0.7, gt=0, le=1)
    """The share of the seed model's error that labels without end would remove."""
    headroom_spread: float = Field(0.25, ge=0)
    efficiency: float = Field(1.0, gt=0)
    """How many passive labels an active one is worth."""
    efficiency_spread: float = Field(1.0, ge=0, le=5)
