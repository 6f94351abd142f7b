"""Reports each case as tests/main.cc does, for `tools/dev test` to count."""

import os

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "misses(**reasons): workloads that are known to fall short")


def pytest_collection_modifyitems(items):
    """A known miss counts as skipped, and fails once it is no miss."""
    for item in items:
        mark = item.get_closest_marker("misses")
        if mark and (reason := mark.kwargs.get(item.callspec.params["name"])):
            item.add_marker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))


def pytest_report_teststatus(report):
    if "TEST_CASE_OUTCOMES" in os.environ and (report.when == "call" or not report.passed):
        cause = report.skipped and (getattr(report, "wasxfail", None) or report.longrepr[2])
        reason = f"\nSKIPPED: {cause}" if cause else ""
        return report.outcome, f"{reason}\n[case {report.outcome}]\n", report.outcome.upper()
    return None
