"""The settings that say how a pool's files are read."""

from typing import Annotated

from pydantic import BeforeValidator

from rayal.settings.declaration import Settings, setting


class PoolReading(Settings):
    """The settings that say how a pool's files are read."""

    text_column: str = setting("text", "The column that holds the sentences, or a path such as a.b.", init=True)
    domain_column: Annotated[str, BeforeValidator(lambda name: name or "")] = setting(
        "",
        '"" means the column named domain, or the only partition.',
        init=True,
        train=False,
        argument_default=None,
        flag_help="The column that holds each sentence's domain. [default: domain]",
    )
    skip_corrupt: bool = setting(False, "Leave out damaged pool files and a few bad labels, and list them.", init=True)
