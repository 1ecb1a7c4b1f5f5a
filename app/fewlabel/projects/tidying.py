"""Clearing this machine of old uploads, and of the vectors of projects that are gone."""

import threading
import time
from contextlib import suppress

from fewlabel.errors import StorageError
from fewlabel.projects import uploads, vectors
from fewlabel.projects.store import Store


def tidy_now_and_hourly(store: Store) -> None:
    def tidy() -> None:
        while True:
            with suppress(StorageError, OSError):
                uploads.drop_stale(store)
                vectors.drop_stale_copies(store)
            time.sleep(3600)

    threading.Thread(target=tidy, daemon=True).start()
