"""The guards that keep lines out of a batch. Each is one class and one line of `GUARDS`."""

from typing import TYPE_CHECKING

from rayal.registry import Registry

if TYPE_CHECKING:
    from rayal.selection.guards.base import Guard

GUARDS: "Registry[type[Guard]]" = Registry(
    {
        "known": "rayal.selection.guards.built_in:Known",
        "copy_of_known": "rayal.selection.guards.built_in:CopyOfKnown",
        "too_short": "rayal.selection.guards.built_in:TooShort",
        "too_long": "rayal.selection.guards.built_in:TooLong",
        "junk": "rayal.selection.guards.built_in:Junk",
    }
)
"""A line that several guards would drop is counted under the first of them."""
