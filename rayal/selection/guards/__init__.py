"""The guards that keep lines out of a batch. Each is one file in this folder and one line of `GUARDS`."""

from typing import TYPE_CHECKING

from rayal.registry import Registry

if TYPE_CHECKING:
    from rayal.selection.guards.base import Guard

GUARDS: "Registry[type[Guard]]" = Registry(
    {
        "known": "rayal.selection.guards.known:Known",
        "copy_of_known": "rayal.selection.guards.copy_of_known:CopyOfKnown",
        "too_short": "rayal.selection.guards.too_short:TooShort",
        "too_long": "rayal.selection.guards.too_long:TooLong",
        "junk": "rayal.selection.guards.junk:Junk",
    }
)
"""A line that several guards would drop is counted under the first of them."""
