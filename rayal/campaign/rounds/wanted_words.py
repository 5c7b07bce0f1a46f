"""The words that the lead wants the next batch to ask about. They wait in the log, whoever runs that round."""

from collections.abc import Sequence

from rayal.campaign.log.events import Selected, WordsWanted
from rayal.campaign.log.store import Store
from rayal.errors import InputError


def want_words(store: Store, typed: Sequence[str]) -> None:
    """Record the words that are not waiting already. A word may be typed with the pipes of its cut."""
    words = list(dict.fromkeys(word.replace("|", "").strip() for word in typed))
    if "" in words:
        raise InputError("--word needs some text to look for in the pool, such as --word กาญจนบุรี.")

    def decide() -> WordsWanted | None:
        new_words = [word for word in words if word not in waiting_words(store)]
        return WordsWanted(words=new_words) if new_words else None

    if words:
        store.commit(decide)


def waiting_words(store: Store) -> list[str]:
    """Return the words that no round has looked for since they were given."""
    waiting: list[str] = []
    for logged in store.history:
        if isinstance(logged.event, WordsWanted):
            waiting += logged.event.words
        elif isinstance(logged.event, Selected):
            waiting = [word for word in waiting if word not in logged.event.words]
    return waiting
