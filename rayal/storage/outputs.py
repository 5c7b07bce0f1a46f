"""Results that appear whole or not at all."""

from collections.abc import Callable, Mapping

from rayal.errors import bad_file
from rayal.storage import files


def publish(contents: Mapping[str, bytes], overwrite: bool) -> None:
    """Write files in order. The last is the one that matters: once it exists, so do those that describe it."""
    *beside, main = contents
    if not overwrite and files.exists(main):
        raise files.already_exists(main)
    earlier = {url: files.read(url) for url in beside if files.exists(url)}
    try:
        for url in beside:
            files.write(url, contents[url])
        files.write(main, contents[main], overwrite)
    except BaseException as error:
        if not files.exists(main) or files.read(main) != contents[main]:
            for url in beside:
                if url in earlier:
                    files.write(url, earlier[url])
                else:
                    files.remove(url)
        if isinstance(error, FileExistsError):
            raise files.already_exists(main) from None
        raise


def page_writer(url: str) -> Callable[[bytes], None]:
    """Check the output now. A page is made again at will, so an old one is replaced: hence only under such a name."""
    if not url.lower().endswith((".html", ".htm")):
        raise bad_file(url, "a report is a web page", "End its name with .html")
    files.check_output(url, overwrite=True)
    return lambda page: files.write(url, page)
