import pytest

pytest.register_assert_rewrite("harness")

from harness import SIMULATED, build, preload  # noqa: E402
from servers import serve  # noqa: E402, F401


@pytest.fixture(scope="module")
def app():
    return build("service.c", *SIMULATED)


@pytest.fixture(scope="module")
def profile(app):
    return preload(app, "100").folder


def pytest_sessionfinish(session, exitstatus):
    """Has CTest report a suite as skipped if any part of it was."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and reporter.stats.get("skipped"):
        session.exitstatus = 77
