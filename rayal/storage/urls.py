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


def with_path(link: str, own: str, path: str) -> str:
    """Gives the link for a driver's `path`, from a `link` to the same store for which the driver's path is `own`.

    Their last names are the same. What is left shows how one stands for the other: `abfs://box@account` for `box`.
    """
    scheme, _, rest = link.partition("://")
    outer, inner = rest.rstrip("/").split("/") if rest else [], own.rstrip("/").split("/")
    while outer and inner and outer[-1] == inner[-1] != "":
        del outer[-1], inner[-1]
    below = path.removeprefix("/".join(inner)).strip("/")
    return f"{scheme}://" + "/".join([*outer, below] if below else outer)
