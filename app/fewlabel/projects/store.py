"""Connections and transactions, on SQLite or PostgreSQL."""

import os
import sqlite3
import threading
import time
import zlib
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock
from sqlalchemy import URL, Connection, Table, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from fewlabel.errors import FewlabelError, StorageError
from fewlabel.home import data_folder

CACHE_ENTRIES = 64
ROWS_PER_STATEMENT = 1000
SECONDS_FOR_READERS = 60
_SQLITE_FAULTS = {
    sqlite3.SQLITE_FULL: "The disk that holds {} is full, so nothing was saved",
    sqlite3.SQLITE_READONLY: "The database {} is read-only, so nothing was saved",
    sqlite3.SQLITE_CANTOPEN: "The database {} cannot be opened; check that its folder is writable",
    sqlite3.SQLITE_IOERR: "The disk that holds {} is full or failing, so nothing was saved",
    sqlite3.SQLITE_NOTADB: "{} is not a Fewlabel database",
    sqlite3.SQLITE_CORRUPT: "The database {} is damaged; restore a backup",
    sqlite3.SQLITE_BUSY: "Another program has locked the database {}, so nothing was saved",
}


class Store:
    """One database, and the local folder that holds its caches."""

    def __init__(self, home: Path, url: URL) -> None:
        self.home = home
        self.url = url
        self.shared = url.get_backend_name() == "postgresql"
        self.engine = create_engine(
            url,
            pool_size=10,
            max_overflow=10 if self.shared else -1,
            hide_parameters=True,  # they are users' texts, and errors reach logs
            json_serializer=lambda value: orjson.dumps(
                value, option=orjson.OPT_SERIALIZE_NUMPY
            ).decode(),
            json_deserializer=orjson.loads,
            connect_args={"connect_timeout": 10} if self.shared else {"timeout": 60},
        )
        if not self.shared:
            event.listen(self.engine, "connect", _set_up_sqlite)
        # Threads queue here, in order, rather than in SQLite's sleep-and-retry loop.
        self._writer: Any = nullcontext() if self.shared else threading.Lock()
        self._cache: OrderedDict[Hashable, tuple[Hashable, Any]] = OrderedDict()
        self._cache_lock = threading.Lock()

    @classmethod
    def from_environment(cls) -> "Store":
        home = data_folder()
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(
                f"The data folder {home} cannot be made: {error.strerror}."
            ) from None
        if not os.access(home, os.W_OK):
            raise StorageError(f"The data folder {home} is read-only.")
        chosen = os.environ.get("FEWLABEL_DATABASE_URL")
        return cls(home, _parse_url(chosen) if chosen else sqlite_url(home / "fewlabel.db"))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent snapshot, which blocks no writer."""
        with self.connection() as db:
            if self.shared:
                db.execution_options(isolation_level="REPEATABLE READ")
            else:
                db.exec_driver_sql("BEGIN")
            yield db
            db.commit()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends. Keep it short."""
        with self._writer, self.connection() as db:
            if not self.shared:
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db
            db.commit()

    @contextmanager
    def exclusive(self, name: str) -> Iterator[None]:
        """A lock across every process that uses this database, freed if its holder dies."""
        if self.shared:
            key = zlib.crc32(name.encode())
            with self.connection() as db:
                db.execute(select(func.pg_advisory_xact_lock(key)))
                yield
        else:
            with FileLock(self.home / f"{name}.lock"):
                yield

    def recall(self, key: Hashable, version: Hashable) -> Any:
        """What `remember` was given for this version, or None."""
        with self._cache_lock:
            if (entry := self._cache.get(key)) is None or entry[0] != version:
                return None
            self._cache.move_to_end(key)
            return entry[1]

    def remember(self, key: Hashable, version: Hashable, value: Any) -> None:
        with self._cache_lock:
            self._cache[key] = (version, value)
            self._cache.move_to_end(key)
            if len(self._cache) > CACHE_ENTRIES:
                self._cache.popitem(last=False)

    def check_may_overwrite(self, path: Path) -> None:
        if not self.shared and Path(str(self.url.database)).resolve() == path.resolve():
            raise FewlabelError(f"{path} is the database itself; choose another file.")

    def wipe_deleted(self) -> None:
        """Leave no copy of deleted data in SQLite's files. Writers wait while it is rewritten.

        `secure_delete` misses the old copies of rows that have moved from page to page.
        """
        if self.shared:
            return
        try:
            self._empty_log()  # frees room on a full disk
            with self._writer, self.connection() as db:
                db.exec_driver_sql("VACUUM")
            self._empty_log()
        except StorageError as error:
            raise StorageError(
                f"It is removed, but {self.url.database} may hold traces until the next erasure, "
                "as its disk is full or another program is using it."
            ) from error

    def _empty_log(self) -> None:
        """A reader, such as an export, keeps the old pages for as long as it runs."""
        for _ in range(SECONDS_FOR_READERS):
            with self.connection() as db:
                db.exec_driver_sql("PRAGMA busy_timeout=500")  # writers wait while this does
                blocked = db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
                db.invalidate()
            if not blocked:
                return
            time.sleep(0.5)
        raise StorageError("The database is still being read.")

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A bare connection, whose faults of storage are told in plain words."""
        try:
            with self.engine.connect() as db:
                yield db
        except DBAPIError as error:
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            if code in _SQLITE_FAULTS:
                raise StorageError(_SQLITE_FAULTS[code].format(self.url.database) + ".") from error
            if self.shared and isinstance(error, OperationalError):
                cause = str(error.orig).partition("\n")[0].rstrip(".")
                raise StorageError(f"The database is not available: {cause}.") from error
            raise


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


def insert_rows(
    db: Connection, table: Table, rows: Sequence[tuple], *, replace: bool = False
) -> None:
    """Insert tuples in the table's column order, several times faster than dictionaries."""
    insert_many(db, _insert_sql(table, db.dialect.name, replace), rows)


def insert_many(db: Connection, sql: str, rows: Sequence[tuple]) -> None:
    """Run an INSERT that is written for one row, on all of them.

    sqlite3's executemany gives up the GIL at every row. Beside a busy thread it would then hold
    the write lock for seconds, so SQLite gets many rows in a statement.
    """
    for start in range(0, len(rows), ROWS_PER_STATEMENT):
        batch = rows[start : start + ROWS_PER_STATEMENT]
        if db.dialect.name == "sqlite":
            marks = f"({', '.join('?' * len(batch[0]))})"
            widened = sql.replace(marks, ", ".join([marks] * len(batch)))
            db.exec_driver_sql(widened, tuple(chain.from_iterable(batch)))
        else:
            db.exec_driver_sql(sql, list(batch))


@cache
def _insert_sql(table: Table, dialect: str, replace: bool) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.c)
    marks = ", ".join(["?" if dialect == "sqlite" else "%s"] * len(table.c))
    sql = f"INSERT INTO {table.name} ({names}) VALUES ({marks})"
    if not replace:
        return sql
    key = ", ".join(f'"{column.name}"' for column in table.primary_key)
    updates = ", ".join(f'"{c.name}" = excluded."{c.name}"' for c in table.c if not c.primary_key)
    return f"{sql} ON CONFLICT ({key}) DO UPDATE SET {updates}"


def _parse_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise FewlabelError("FEWLABEL_DATABASE_URL is not a database URL.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return sqlite_url(Path(str(url.database)).absolute())
    raise FewlabelError("FEWLABEL_DATABASE_URL must name PostgreSQL or a SQLite file.")


def _set_up_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # read() and write() say when a transaction begins
    for pragma in (
        "synchronous=FULL",
        "foreign_keys=ON",
        "secure_delete=ON",
        "journal_size_limit=67108864",
    ):
        connection.execute(f"PRAGMA {pragma}")
