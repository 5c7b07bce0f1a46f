"""Takes URLs apart and puts them together, so that none loses its host, its account or a link of its chain."""

import re

# fsspec chains URLs with `::`. Caches come first and have no path, and an archive is followed by its own URL.
_CHAIN = re.compile(r"((?:\w*cached?(?:://)?::)*)(.*?)(::.*)?", re.DOTALL)


def split_chain(url: str) -> tuple[str, str, str]:
    """Gives the link that names the file, between what comes before and after it. Most URLs are that link alone."""
    if "::" not in url or "://" not in url or not (chain := _CHAIN.fullmatch(url)):
        return "", url, ""
    caches, link, holder = chain.groups("")
    return caches, f"{link}://" if holder and "://" not in link else link, holder


def own_link(url: str) -> str:
    """Gives the part of a URL that ends with the file's name: `zip://a.txt` for `zip://a.txt::s3://bucket/b.zip`."""
    return split_chain(url)[1]


def join(url: str, *names: str) -> str:
    caches, link, holder = split_chain(url)
    folder = link[:-1] if link.endswith("://") else link.rstrip("/")
    return caches + "/".join([folder, *names]) + holder


def with_path(link: str, link_path: str, path: str) -> str:
    """Gives the URL of a driver's `path`, from another `link` to the same store, whose driver's path is `link_path`.

    A driver's path may lack part of its URL, as `box/a` does of `abfs://box@account/a`. Taking off the names that the
    two end with alike leaves their two roots, and `path` is moved from the driver's root to the URL's.
    """
    scheme, _, rest = link.partition("://")
    url_root = rest.rstrip("/").split("/") if rest else []
    driver_root = link_path.rstrip("/").split("/")
    while url_root and driver_root and url_root[-1] == driver_root[-1] != "":
        url_root.pop()
        driver_root.pop()
    below = path.removeprefix("/".join(driver_root)).strip("/")
    return f"{scheme}://" + "/".join([*url_root, below] if below else url_root)
