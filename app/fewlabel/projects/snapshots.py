"""Copying a whole database while it is in use."""

import os
import sqlite3
import tempfile
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, select

from fewlabel.errors import FewlabelError, StorageError
from fewlabel.projects import schema
from fewlabel.projects.store import Store, sqlite_url

ROWS_AT_ONCE = 500
_NOT_COPIED = ("search", "alembic", "upload_parts")  # by the start of their names


def write_snapshot(store: Store, path: Path) -> None:
    """Write one SQLite file, whichever database is in use. It appears whole or not at all."""
    store.check_may_overwrite(path)
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fewlabel-") as folder:
            draft = Path(folder, "snapshot.db")
            draft.touch(0o600)
            (_copy_postgresql if store.shared else _copy_sqlite)(store, draft)
            with draft.open("r+b") as written:
                os.fsync(written)  # before it takes the place of an earlier backup
            draft.replace(path)
    except StorageError as error:
        fault = getattr(getattr(error.__cause__, "orig", None), "sqlite_errorcode", 0) & 0xFF
        if fault not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise
        raise FewlabelError(f"{path} cannot be written: its disk is full or failing.") from None
    except OSError as error:
        raise FewlabelError(f"{path} cannot be written: {error.strerror}.") from None


def copy_table(source: Connection, target: Connection, table: Table) -> None:
    found = source.execute(select(table).execution_options(yield_per=ROWS_AT_ONCE))
    for batch in found.mappings().partitions():
        target.execute(table.insert(), [dict(row) for row in batch])


def _copy_sqlite(store: Store, draft: Path) -> None:
    with store.connection() as db:
        db.exec_driver_sql("VACUUM INTO ?", (str(draft),))


def _copy_postgresql(store: Store, draft: Path) -> None:
    copy = Store(draft.parent, sqlite_url(draft))
    schema.upgrade(copy, schema.stored_version(store) or "head")
    # Reflected, because before a migration the tables are not yet those of this release.
    stored = MetaData()
    with store.read() as source, copy.write() as target:
        stored.reflect(target, only=lambda name, _: not name.startswith(_NOT_COPIED))
        for table in stored.sorted_tables:
            target.execute(table.delete())
            copy_table(source, target, table)
    copy.engine.dispose()
