"""Fixtures of the bridge's contract tests. The rest come from e2e/harness."""

import asyncio

import pytest

from harness.model import results, script
from mcp_tools_camel import Server, guard


@pytest.fixture
def connect(project, transport):
    """Start the project's server on the transport under test, and return the Server."""

    def connect(**options):
        if transport == "http":
            server = Server.http(project.serve_http().url, **options)
        else:
            server = Server.stdio(project.manifest, binary=project.binary, **options)
        return project.enter_context(server)

    return connect


@pytest.fixture(params=["astep", "step"])
def ask(request):
    """Have an agent make calls, under each way to step it, and return their results."""

    def ask(agent, *calls):
        if request.param == "step":
            return results(agent.step(script(*calls)))
        return results(asyncio.run(agent.astep(script(*calls))))

    return ask


@pytest.fixture
def guarded(project):
    """Call `guard` with the project's binary and store, and close it after the test."""

    def guarded(tools, **options):
        return project.enter_context(guard(tools, binary=project.binary, **options))

    return guarded
