"""The settings and types that training and selection share."""

from typing import Annotated, Literal

from pydantic import Field

from rayal.settings.declaration import Settings, setting

Weight = Annotated[float, Field(ge=0, lt=1e18)]


class Seeded(Settings):
    """The setting of everything that draws at random."""

    seed: int = setting(0, "The same seed and input give the same result.", ge=0, init=True)


class OnDevice(Seeded):
    """The settings that training and selection share."""

    device: Literal["cpu", "cuda"] = setting("cpu", "cuda runs a teacher, and a custom model, on GPUs.")
