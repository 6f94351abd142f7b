"""Reports each case as tests/main.cc does, for `tools/dev test` to count."""

import os


def pytest_report_teststatus(report):
    if "TEST_CASE_OUTCOMES" in os.environ and (report.when == "call" or not report.passed):
        reason = f"\nSKIPPED: {report.longrepr[2]}" if report.skipped else ""
        return report.outcome, f"{reason}\n[case {report.outcome}]\n", report.outcome.upper()
    return None
