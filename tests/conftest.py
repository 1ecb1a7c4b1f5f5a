import os
import random
import secrets
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import create_engine, make_url

from tests.support import skip_outside_ci
from tests.support.server import Server

pytest_plugins = ["tests.support.browser"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
    database=None,
    max_examples=60,
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the developer's own data. Built encoders are shared, as they are slow."""
    folder = tmp_path / "home"
    monkeypatch.setenv("FEWLABEL_HOME", str(folder))
    monkeypatch.delenv("FEWLABEL_DATABASE_URL", raising=False)
    return folder


@pytest.fixture(autouse=True)
def same_random_texts():
    """Those that are asked before the first round, or once its queue is empty."""
    random.seed(0)


@pytest.fixture
def postgresql(monkeypatch):
    """An empty database of this test's own, named in the environment."""
    if not (address := os.environ.get("FEWLABEL_TEST_POSTGRESQL")):
        skip_outside_ci("FEWLABEL_TEST_POSTGRESQL names no server")
    url, name = make_url(address).set(drivername="postgresql+psycopg"), f"t{secrets.token_hex(6)}"
    engine = create_engine(url, isolation_level="AUTOCOMMIT")
    with engine.connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        own = url.set(database=name).render_as_string(hide_password=False)
        monkeypatch.setenv("FEWLABEL_DATABASE_URL", own)
        yield own
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def either_database(request):
    """Runs the test once on each."""
    if request.param == "postgresql":
        request.getfixturevalue("postgresql")
    return request.param


@pytest.fixture
def start_server(tmp_path):
    """Starts real `fewlabel` processes, and ends them after the test."""
    with ExitStack() as running:
        yield lambda *arguments, **options: running.enter_context(
            Server(*arguments, folder=tmp_path, **options)
        )
