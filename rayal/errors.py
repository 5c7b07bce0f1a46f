"""The errors that rayal raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class RayalError(Exception):
    """The job failed. The message says why, and what to do."""

    exit_status = 1

    def __str__(self) -> str:
        """Join the message's parts. One may be a `Setting`, which a campaign names in its own way."""
        return "".join(map(str, self.args))


class InputError(RayalError):
    """A file or an argument is wrong, and running again unchanged will not help."""

    exit_status = 2


def bad_file(
    file: str, cause: str, remedy: str | tuple[object, ...], line: int | None = None, unit: str = "line"
) -> InputError:
    """Build the error that every bad file gets. A remedy that names a `Setting` is given as its parts."""
    place = file if line is None else f"{file}, {unit} {line}"
    remedy_parts = (remedy,) if isinstance(remedy, str) else remedy
    return InputError(f"{place}: {cause}. ", *remedy_parts, ".")


@contextmanager
def importing_for(purpose: str, extra: str = "") -> Iterator[None]:
    """Turn a missing library into a message that says what needs it, and how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        target = f"'.[{extra}]'" if extra else "."
        raise InputError(f"{purpose} needs {error.name}. In a clone of rayal, run: pip install {target}") from None


def brief(error: BaseException) -> str:
    """Shorten a library's error to a clause that fits inside a message."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    first = text.strip().splitlines()[0] if text.strip() else type(error).__name__
    return "".join(c if c.isprintable() else "?" for c in first[:200]).rstrip(". ")


def in_a_sentence(error: Exception) -> str:
    """Return a message for an error that the work can survive, whether or not rayal raised it on purpose."""
    return str(error) if isinstance(error, RayalError) else f"A step failed: {type(error).__name__}: {brief(error)}."


class RowError(Exception):
    """One row of a file is bad, for this cause and with this remedy."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy


class FileWideError(RowError):
    """Every row of a file has this fault, though only the first reports it. Leaving rows out cannot help."""
