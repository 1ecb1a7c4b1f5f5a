"""Removing texts for good. An empty place keeps the other texts' numbers as they are."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import delete, select, update

from fewlabel.phrases import counted
from fewlabel.projects import search, tables, vectors, verdicts
from fewlabel.projects.actions import FINAL, Done, log_action
from fewlabel.projects.managing import TEXT_TABLES
from fewlabel.projects.scope import Handle, Scope, batches
from fewlabel.projects.voting import Mark

TEXTS_PER_TRANSACTION = 2000


def erase(handle: Handle, text_ids: Sequence[int]) -> Done:
    # Under the import lock, or a running import could tie new rows to these texts.
    with handle.store.exclusive("import"):
        erased = 0
        for ids in batches(text_ids, TEXTS_PER_TRANSACTION):
            with handle.write() as scope:
                erased += _erase(scope, ids)
    with handle.read() as scope:
        vectors.open_vectors(scope)  # brings this machine's copy into line
    search.compact(handle)
    handle.store.wipe_deleted()
    return Done(None, f"Erased {counted(erased, 'text')}")


def _erase(scope: Scope, ids: Sequence[int]) -> int:
    db, project, texts = scope.db, scope.project, tables.texts
    ids = db.scalars(select(texts.c.id).where(texts.c.id.in_(ids), texts.c.body != b"")).all()
    if not ids:
        return 0
    numbers = [project.number_of(text_id) for text_id in ids]
    search.forget(scope, numbers)
    vectors.erase_vectors(scope, np.array(numbers))
    db.execute(update(texts).where(texts.c.id.in_(ids)).values(body=b""))
    for table in (tables.rows, *TEXT_TABLES):
        if table is not tables.verdicts:  # `append` below replaces these, and keeps the counts
            db.execute(delete(table).where(table.c.text_id.in_(ids)))
    mine = tables.actions.c.project_id == project.id
    db.execute(delete(tables.actions).where(mine, tables.actions.c.text_id.in_(ids)))
    # The map's words and a saved model's vocabulary may come from these texts.
    db.execute(delete(tables.studies).where(tables.studies.c.project_id == project.id))
    action = log_action(scope, f"Erased {counted(len(ids), 'text')}", before=FINAL)
    verdicts.append(scope, action, Mark.ERASED, dict.fromkeys(ids))
    scope.revise(erased=project.erased + len(ids), failure=None)  # a failure may quote a text
    return len(ids)
