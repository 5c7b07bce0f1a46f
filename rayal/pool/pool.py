"""Opens a Parquet pool, learning its files, its columns and its shards from the footers alone."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import IO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from rayal.errors import InputError, RayalError, bad_file, brief
from rayal.io import archives, signatures
from rayal.io.parquet_limits import rows_at_once
from rayal.messages.advice import Setting
from rayal.pool.live_files import live_files
from rayal.pool.nested_columns import Leaf, leaf_at, leaves_of
from rayal.pool.nested_values import naming_remedy
from rayal.pool.shards import SHARD_BYTES, FilePart, PoolFile, RowGroup, Shard, sharded
from rayal.storage import files, folders
from rayal.storage.urls import own_link
from rayal.storage.workshop import UNFINISHED

TEXT = "text"
_LARGEST_REQUEST = 16 << 20


class PoolChangedError(RayalError):
    def __init__(self, url: str) -> None:
        super().__init__(url)

    def __str__(self) -> str:
        return f"{self.args[0]}: the pool changed while it was being read. Run again when nothing is writing to it."


class CorruptFileError(InputError):
    pass


@dataclass(frozen=True)
class Columns:
    """Every file's rows are brought to these: TEXT, then the other columns of all the files."""

    others: pa.Schema
    domain: str | None

    def domain_only(self) -> Columns:
        return Columns(pa.schema([self.others.field(self.domain)] if self.domain else []), self.domain)


TEXT_ONLY = Columns(pa.schema([]), None)


@dataclass(frozen=True)
class Pool:
    """The unlabelled sentences at a URL, as they were when the pool was opened."""

    url: str
    files: tuple[PoolFile, ...]
    columns: Columns
    shards: tuple[Shard, ...]
    stamps: dict[str, str]
    """The stamp of every file, the skipped ones too, which shows whether the pool has changed."""

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files)

    @property
    def skipped(self) -> list[str]:
        return sorted(self.stamps.keys() - {file.url for file in self.files})

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(sorted(file.footer for file in self.files)).encode()).hexdigest()

    def without(self, urls: Collection[str]) -> Pool:
        shards = (tuple(file_part for file_part in shard if file_part.file.url not in urls) for shard in self.shards)
        return replace(
            self, files=tuple(f for f in self.files if f.url not in urls), shards=tuple(filter(None, shards))
        )

    def narrowed(self) -> Pool:
        """Return the pool as if it had no column but its text and its domain."""
        return replace(self, columns=self.columns.domain_only())

    def check_unchanged(self) -> None:
        """Refuse a pool whose files have changed. If its folder lists just the same ones, one request shows that."""
        listed = {name: folders.stamp_of(info) for name, info in folders.find(self.url).items()}
        if listed != self.stamps and stamps_of(self.url) != self.stamps:
            raise PoolChangedError(self.url)


def open_pool(
    url: str,
    text_column: str = TEXT,
    domain_column: str | None = None,
    skip_corrupt: bool = False,
    shard_bytes: int = SHARD_BYTES,
) -> Pool:
    """Reads the footers of a pool's files, in parallel. With `skip_corrupt`, a file with a bad footer is left out."""
    url = files.absolute(url)
    listing = _listing(url)
    if not listing:
        raise bad_file(url, "the pool has no Parquet files", "Make one with `rayal pool build`")

    def footer_of(name: str) -> _Footer | None:
        try:
            return _read_footer(name, listing[name], url, text_column, domain_column)
        except CorruptFileError:
            if skip_corrupt:
                return None
            raise

    with ThreadPoolExecutor(32 if "://" in url else 4) as threads:
        footers = list(filter(None, threads.map(footer_of, listing)))
    filled = [footer for footer in footers if footer.file.rows]
    columns = _columns(url, filled, domain_column) if filled else TEXT_ONLY
    shards = tuple(sharded(((footer.file, footer.groups) for footer in filled), shard_bytes))
    stamps = {name: folders.stamp_of(info) for name, info in listing.items()}
    return Pool(url, tuple(footer.file for footer in footers), columns, shards, stamps)


def stamps_of(url: str) -> dict[str, str]:
    return {name: folders.stamp_of(info) for name, info in _listing(url).items()}


def may_be_parquet(name: str) -> bool:
    """Says whether a file in a pool's folder is taken for Parquet, which needs no extension."""
    return not own_link(name).lower().endswith((".json", ".log"))


def same_name(name: str) -> str:
    """Column names match whatever their letter case and outer spaces."""
    return name.strip().casefold()


@contextmanager
def parquet_file(part: FilePart) -> Iterator[pq.ParquetFile]:
    """Open a part's file, so that an object store is asked for only the columns that are read, in few requests."""
    is_remote = "://" in part.file.url
    with _opened(part.file.url, part.file.size, read_ahead=1) as stream:
        yield pq.ParquetFile(
            stream,
            metadata=_metadata_of(part.file) if is_remote else None,
            pre_buffer=is_remote and len(part.groups) > 1,  # one row group alone may be of any size
            buffer_size=_LARGEST_REQUEST if is_remote else 1 << 20,
            page_checksum_verification=True,
        )


@lru_cache(8)
def _metadata_of(file: PoolFile) -> pq.FileMetaData:
    """Gives a file's footer. It is cached, since a worker usually reads a file's parts one after another."""
    with _opened(file.url, file.size) as stream:
        return pq.read_metadata(stream)


@contextmanager
def _opened(url: str, size: int, read_ahead: int = 64 << 10) -> Iterator[IO[bytes]]:
    with files.opened(url, read_ahead, size) as stream:
        try:
            yield stream
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None) or type(error) in _FROM_STORAGE:
                raise
            stream.seek(0)
            raise CorruptFileError(*_not_parquet(url, archives.head_of(stream), error).args) from None


def _not_parquet(url: str, head: bytes, error: Exception) -> InputError:
    if head.startswith((signatures.ARROW_FILE, signatures.ARROW_STREAM)):
        cause = "this is an Arrow file, as from Hugging Face's save_to_disk, and a pool is Parquet"
        return bad_file(url, cause, "Make a pool from it, or from its folder, with `rayal pool build`")
    remedy = (
        "Replace it, or leave it out with ",
        Setting("skip_corrupt", True),
        "; `rayal pool build` makes a pool from text, CSV or JSONL",
    )
    cause = f"this is not Parquet, or it is damaged ({brief(error)})"
    return signatures.placeholder_error(url, head) or bad_file(url, cause, remedy)


_FROM_STORAGE = (FileNotFoundError, PermissionError, TimeoutError, ConnectionError)


@dataclass(frozen=True)
class _Footer:
    file: PoolFile
    fields: list[pa.Field]
    groups: list[RowGroup]
    other_paths: list[str]


def _listing(url: str) -> dict[str, folders.Details]:
    """Lists the pool's files. Arrow files count only if there are no others, so that the refusal can name them."""
    live = live_files(url)
    live.report_held_out(url)
    listed = live.details
    if "://" in url and files.exists(files.join(url, UNFINISHED)):
        raise bad_file(url, "the job that writes this has not finished", "Wait for it, or run it again to resume")
    if list(listed) == [url]:
        return listed
    listed = {name: info for name, info in listed.items() if may_be_parquet(name)}
    return {name: info for name, info in listed.items() if not own_link(name).lower().endswith(".arrow")} or listed


def _read_footer(url: str, info: folders.Details, root: str, text_column: str, domain_column: str | None) -> _Footer:
    with _opened(url, info["size"]) as stream:
        parquet = pq.ParquetFile(stream, pre_buffer=False)
        metadata, schema = parquet.metadata, parquet.schema_arrow
        at_once = rows_at_once(url, stream, metadata, info["size"])
    leaves = leaves_of(schema)
    text = ""
    rows = 0
    fields = []
    groups = []
    if metadata.num_rows:
        text_leaf = _text_leaf(url, leaves, text_column)
        text = text_column if text_leaf.is_nested else text_leaf.column
        rows = _values_in(metadata, leaves.index(text_leaf)) if text_leaf.lists else metadata.num_rows
        fields = _other_fields(schema, text_leaf) + _nested_domain(url, leaves, text_leaf, domain_column)
        groups = list(_row_groups(metadata, leaves.index(text_leaf)))
    file = PoolFile(
        url=url,
        size=info["size"],
        stamp=folders.stamp_of(info),
        footer=_digest(metadata, info["size"]),
        rows=rows,
        text_column=text,
        partitions=tuple(_partitions(url, root)),
        rows_at_once=at_once,
        text_bytes=sum(group.text_bytes for group in groups),
    )
    other_paths = [leaf.path for leaf in leaves if leaf.is_nested and _holds_text(leaf) and not leaf.is_at(text_column)]
    return _Footer(file, fields, groups, other_paths)


def _digest(metadata: pq.FileMetaData, size: int) -> str:
    serialised = pa.BufferOutputStream()
    metadata.write_metadata_file(serialised)
    return hashlib.sha256(b"%d:%b" % (size, serialised.getvalue().to_pybytes())).hexdigest()


def _partitions(url: str, root: str) -> Iterator[tuple[str, str | None]]:
    """Yields the key and the value of each hive partition, such as `domain=news`, between the pool and its file."""
    pool_folder = own_link(root)
    if "*" in pool_folder:
        pool_folder = pool_folder.split("*")[0].rpartition("/")[0]
    *folder_names, _ = own_link(url).removeprefix(pool_folder).split("/")
    for folder_name in folder_names:
        key, equals, value = folder_name.partition("=")
        if equals:
            yield key, None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)


def _row_groups(metadata: pq.FileMetaData, text_place: int) -> Iterator[RowGroup]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield RowGroup(group.num_rows, group.total_byte_size, group.column(text_place).total_uncompressed_size)


def _text_leaf(url: str, leaves: Sequence[Leaf], wanted: str) -> Leaf:
    matches = [leaf for leaf in leaves if leaf.is_at(wanted)]
    matches = [leaf for leaf in matches if leaf.path == wanted] or matches
    remedy = naming_remedy([leaf.path for leaf in leaves if _holds_text(leaf) and leaf not in matches])
    if len(matches) != 1:
        raise bad_file(url, f"there is no single text column named {wanted!r}", remedy)
    [leaf] = matches
    if leaf.lists and same_name(wanted) == TEXT:
        raise bad_file(url, f"column {leaf.path!r} holds lists, which may be of words", remedy)
    if not _holds_text(leaf):
        raise bad_file(url, f"column {leaf.path!r} holds {leaf.kind}, not text", remedy)
    return leaf


def _holds_text(leaf: Leaf) -> bool:
    return leaf.kind is not None and _plain(leaf.kind) in (pa.large_string(), pa.large_binary(), pa.null())


def _values_in(metadata: pq.FileMetaData, place: int) -> int:
    """Counts a leaf's values. Parquet counts an empty list as one, and it is read as one null row."""
    return sum(metadata.row_group(group).column(place).num_values for group in range(metadata.num_row_groups))


def _other_fields(schema: pa.Schema, text: Leaf) -> list[pa.Field]:
    """Gives the columns to keep beside the text. Beside nested texts, which repeat them, only plain ones are kept."""
    fields = [field for field in schema if field.name != text.column and not field.name.startswith("__index_level_")]
    return [field for field in fields if not (text.is_nested and pa.types.is_nested(field.type))]


def _nested_domain(url: str, leaves: Sequence[Leaf], text: Leaf, domain_column: str | None) -> list[pa.Field]:
    """Gives the column that a path to the domain adds, if it is one."""
    domain = leaf_at(leaves, domain_column or "")
    if domain is None or domain.path == domain.column:
        return []
    if not domain.lists <= text.lists:
        raise bad_file(
            url, f"{domain_column!r} is in a list, so a text has several", ("Correct ", Setting("domain_column"))
        )
    return [pa.field(domain_column, pa.large_string())]


def _plain(kind: pa.DataType) -> pa.DataType:
    """Gives one type for each of Arrow's many ways to hold the same values."""
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    if kind in (pa.string(), pa.string_view()):
        return pa.large_string()
    return pa.large_binary() if kind in (pa.binary(), pa.binary_view()) else kind


def _columns(url: str, footers: Sequence[_Footer], domain_column: str | None) -> Columns:
    """Merges the columns of all the files. The domain is the named column, or else `domain`, or the only partition."""
    names: dict[str, str] = {}
    kinds: dict[str, set[pa.DataType]] = {}
    for footer in footers:
        partitions = [pa.field(key, pa.string()) for key, _ in footer.file.partitions]
        for field in [*footer.fields, *partitions]:
            name = names.setdefault(same_name(field.name), field.name)
            kinds.setdefault(name, set()).add(_plain(field.type))
    domain = names.get(same_name(domain_column or "domain"))
    if domain_column and not domain:
        paths = dict.fromkeys([*(path for footer in footers for path in footer.other_paths), *kinds])
        cause = f"there is no column {domain_column!r} (beside the text there are: {', '.join(paths) or 'none'})"
        raise bad_file(url, cause, ("Correct ", Setting("domain_column")))
    keys = {same_name(key) for footer in footers for key, _ in footer.file.partitions}
    if not domain and len(keys) == 1:
        domain = names[keys.pop()]
    return Columns(pa.schema([(name, _common(column_kinds)) for name, column_kinds in kinds.items()]), domain)


def _common(kinds: set[pa.DataType]) -> pa.DataType:
    """Gives the type that holds a column's values from every file, or text when they have nothing in common."""
    schemas = [pa.schema([("column", kind)]) for kind in sorted(kinds, key=str)]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return pa.large_string()
