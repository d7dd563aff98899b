import pytest

pytest.register_assert_rewrite("harness")


def pytest_sessionfinish(session, exitstatus):
    """Has CTest report a suite as skipped if any part of it was."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and reporter.stats.get("skipped"):
        session.exitstatus = 77
