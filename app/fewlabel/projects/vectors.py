"""Texts' vectors: chunks in the database, and a memory-mapped copy that mends itself.

Each import's texts are encoded in a random order, so that the first chunks are a fair sample.
A text's place in that order is its slot, and a chunk is a run of slots.
"""

import mmap
import os
import zlib
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, delete, func, select, update

from fewlabel.projects.scope import Handle, Project, Scope, batches
from fewlabel.projects.store import Store, insert_rows
from fewlabel.projects.tables import projects
from fewlabel.projects.tables import vector_chunks as chunks
from fewlabel.projects.texts import imports_of

CHUNK = 128
SLOTS_AT_ONCE = 4096  # a whole number of memory pages
STORED = np.dtype("<f2")
Numbers = NDArray[np.intp]


@dataclass(frozen=True)
class Vectors:
    ready: Numbers  # sorted
    dimensions: int
    _slots: Numbers
    _copy: mmap.mmap

    def of(self, numbers: Numbers, width: int | None = None) -> NDArray[np.float32]:
        found = np.empty((len(numbers), width or self.dimensions), np.float32)
        for places, block in self.blocks(numbers, width):
            found[places] = block
        return found

    def blocks(
        self, numbers: Numbers, width: int | None = None
    ) -> Iterator[tuple[Numbers, NDArray[np.float32]]]:
        """Places in `numbers` with the first `width` values of their vectors, in file order."""
        table = np.frombuffer(self._copy, STORED).reshape(-1, self.dimensions)
        slots = self._slots[numbers]
        order = np.argsort(slots)
        ends = np.searchsorted(slots[order], range(SLOTS_AT_ONCE, len(table), SLOTS_AT_ONCE))
        window = SLOTS_AT_ONCE * table.strides[0]
        for position, places in enumerate(np.split(order, ends)):
            if len(places):
                yield places, table[slots[places], :width].astype(np.float32)
                # Or the whole file would soon count as this process's memory. Not on Windows.
                if hasattr(mmap, "MADV_DONTNEED"):
                    self._copy.madvise(mmap.MADV_DONTNEED, position * window, window)


def slot_order(scope: Scope) -> Numbers:
    """The text's number in each slot. Stored chunks depend on this order staying as it is."""

    def build() -> Numbers:
        # RandomState's stream is frozen by NumPy's compatibility policy; Generator's is not.
        return np.concatenate(
            [
                found.first_text
                + np.random.RandomState(found.first_text).permutation(found.new_texts)
                for found in imports_of(scope)
            ]
        )

    return scope.cached("slot order", scope.project.text_count, build)


def missing_chunks(scope: Scope) -> list[range]:
    """Runs of slots still to encode, taking the imports in turn."""
    stored = set(scope.db.scalars(select(chunks.c.start).where(_current(scope.project))))
    missing = [
        ((start - found.first_text) / found.new_texts, start, min(start + CHUNK, end))
        for found in imports_of(scope)
        for end in [found.first_text + found.new_texts]
        for start in range(found.first_text, end, CHUNK)
        if start not in stored
    ]
    return [range(start, stop) for _, start, stop in sorted(missing)]


def count_missing(scope: Scope, of_first: int) -> int:
    """How many of each import's first slots are still to encode, in all."""
    starts = [found.first_text for found in imports_of(scope)]
    return sum(
        len(chunk)
        for chunk in missing_chunks(scope)
        if chunk.start - starts[bisect(starts, chunk.start) - 1] < of_first
    )


def has_chunk(scope: Scope, start: int) -> bool:
    query = select(chunks.c.start).where(_current(scope.project), chunks.c.start == start)
    return scope.db.scalar(query) is not None


def save_chunk(scope: Scope, start: int, vectors: NDArray[np.float32]) -> None:
    project = scope.project
    if not has_chunk(scope, start):
        data = vectors.astype(STORED).tobytes()
        row = (project.id, project.fingerprint, start, len(vectors), zlib.crc32(data), data)
        insert_rows(scope.db, chunks, [row])
        scope.update(encoded=project.encoded + len(vectors))


def count_encoded(scope: Scope) -> int:
    return scope.db.scalar(select(func.sum(chunks.c.size)).where(_current(scope.project))) or 0


def drop_other_encoders(handle: Handle) -> None:
    with handle.read() as scope:
        project = scope.project
        others = (chunks.c.project_id == project.id) & (chunks.c.fingerprint != project.fingerprint)
        starts = scope.db.scalars(select(chunks.c.start).where(others)).all()
    for batch in batches(starts, 20):
        with handle.write() as scope:
            if scope.project.fingerprint != project.fingerprint:
                return
            scope.db.execute(delete(chunks).where(others, chunks.c.start.in_(batch)))
    own = _copy_path(handle.store.home, project)
    for copy in own.parent.glob(f"{project.uid}-*"):
        if copy != own:
            copy.unlink(missing_ok=True)


def drop_stale_copies(store: Store) -> None:
    """Those of projects that were deleted or restored, perhaps from another machine."""
    copies = list((store.home / "vectors").glob("*"))
    with store.read() as db:
        in_use = set(db.scalars(select(projects.c.uid)))
    for copy in copies:
        if copy.name.partition("-")[0] not in in_use:
            copy.unlink(missing_ok=True)


def erase_vectors(scope: Scope, numbers: Numbers) -> None:
    """Zero them. Local copies follow when they see the new checksums."""
    slots = np.flatnonzero(np.isin(slot_order(scope), numbers))
    mine = chunks.c.project_id == scope.project.id
    listed = scope.db.execute(select(*chunks.c["fingerprint", "start", "size"]).where(mine)).all()
    for fingerprint, start, size in listed:
        low, high = np.searchsorted(slots, [start, start + size])
        if low < high:
            chosen = mine & (chunks.c.fingerprint == fingerprint) & (chunks.c.start == start)
            stored = scope.db.execute(select(chunks.c.data).where(chosen)).scalar_one()
            table = np.frombuffer(stored, STORED).reshape(size, -1).copy()
            table[slots[low:high] - start] = 0
            data = table.tobytes()
            scope.db.execute(
                update(chunks).where(chosen).values(data=data, checksum=zlib.crc32(data))
            )


def open_vectors(scope: Scope) -> Vectors | None:
    project = scope.project
    if not project.encoded:
        return None
    path = _copy_path(scope.store.home, project)
    path.parent.mkdir(exist_ok=True)
    size = project.text_count * project.dimensions * STORED.itemsize
    with os.fdopen(
        os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600), "r+b"
    ) as file:
        found = os.fstat(file.fileno())
        # What this process has checked, for as long as the file is neither replaced nor cut short.
        checked: dict[int, int] = scope.cached("checked chunks", (path, found.st_ino), dict)
        if found.st_size < size:
            checked.clear()
            file.truncate(size)
        is_ready = np.zeros(project.text_count, bool)
        listed = select(*chunks.c["start", "size", "checksum"]).where(_current(project))
        for start, count, checksum in scope.db.execute(listed).all():
            is_ready[start : start + count] = True
            if checked.get(start) != checksum:
                _mend(scope, file, start, count, checksum)
                checked[start] = checksum
        file.flush()
        copy = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ)
    slots = scope.cached("slots", project.text_count, lambda: np.argsort(slot_order(scope)))
    return Vectors(np.flatnonzero(is_ready[slots]), project.dimensions, slots, copy)


def _mend(scope: Scope, file: BinaryIO, start: int, count: int, checksum: int) -> None:
    width = scope.project.dimensions * STORED.itemsize
    file.seek(start * width)
    if zlib.crc32(file.read(count * width)) != checksum:
        query = select(chunks.c.data).where(_current(scope.project), chunks.c.start == start)
        file.seek(start * width)
        file.write(scope.db.execute(query).scalar_one())


def _current(project: Project) -> ColumnElement[bool]:
    return (chunks.c.project_id == project.id) & (chunks.c.fingerprint == project.fingerprint)


def _copy_path(home: Path, project: Project) -> Path:
    return home / "vectors" / f"{project.uid}-{zlib.crc32(str(project.fingerprint).encode()):08x}"
