"""Named plug-in points, such as the strategies and the formats."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import Generic, TypeVar

T = TypeVar("T")


class Registry(Mapping[str, T], Generic[T]):
    """Maps each name to an object that is imported only when it is looked up, so that listing the names is free."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self.places = dict(places)
        """Where each name's object is defined, as `module:attribute`. Adding a line here adds it to rayal."""

    def __getitem__(self, name: str) -> T:
        return resolve_name(self.places[name])

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)
