"""The pytest plugin that gives every test the harness."""

import threading
from collections.abc import Iterator
from pathlib import Path

import pytest

from . import programs
from .model import Model
from .project import Project
from .sink import Sink


@pytest.fixture(scope="session")
def binary(tmp_path_factory: pytest.TempPathFactory, worker_id: str) -> Path:
    base = tmp_path_factory.getbasetemp()
    # The folders of parallel workers are siblings inside the run's own.
    return programs.build_binary(base if worker_id == "master" else base.parent)


@pytest.fixture(scope="session")
def filesystem_server() -> list[str]:
    """Set up before `project` changes HOME, where npm keeps its settings."""
    return programs.filesystem_server()


@pytest.fixture
def project(binary: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Project]:
    """A fresh shop. Children of the test get its environment, and no real store or model key."""
    with Project(binary, tmp_path) as project:
        for name, value in project.env.items():
            monkeypatch.setenv(name, value)
        for name in ("MCP_TOOLS_STORE", "OPENAI_API_KEY"):
            monkeypatch.delenv(name, raising=False)
        yield project


@pytest.fixture
def model() -> Iterator[Model]:
    model = Model()
    yield model
    model.close()


@pytest.fixture
def sink() -> Iterator[Sink]:
    with Sink() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["stdio", "http"])
def transport(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def postgres_url() -> Iterator[str]:
    with programs.postgres() as url:
        yield url
