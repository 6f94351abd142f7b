#!/usr/bin/python3 -B
"""The last line of `tools/dev test` has to be true, however a test ends."""

import unittest

from devtools.tally import Tally
from devtools.testing import count_doctest, count_program

PASS = "\n[case passed]\n"
FAIL = "\n[case failed]\n"
END = "[doctest] Status: SUCCESS!\n"


class Counting(unittest.TestCase):
    def test_each_case_counts_once(self):
        log = PASS + FAIL + PASS + "\n[case skipped]\n" + END
        self.assertEqual(count_doctest(False, log), Tally(2, 1, 1))

    def test_a_case_that_cannot_run_is_skipped_unless_it_fails(self):
        log = "SKIPPED: a\nSKIPPED: b\n" + PASS + PASS + "SKIPPED: c\n" + FAIL + END
        self.assertEqual(count_doctest(False, log), Tally(1, 1, 1))

    def test_a_binary_can_fail_outside_its_cases(self):
        self.assertEqual(count_doctest(False, PASS), Tally(1, 1), "killed")
        self.assertEqual(count_doctest(False, PASS + END), Tally(1, 1), "leaked")
        self.assertEqual(count_doctest(True, PASS), Tally(1, 1), "exited early")
        self.assertEqual(count_doctest(True, END), Tally(0, 1), "empty")

    def test_another_program_is_one_case(self):
        self.assertEqual(count_program(True, "fine\n"), Tally(passed=1))
        self.assertEqual(count_program(True, "SKIPPED: no device\n"), Tally(skipped=1))
        self.assertEqual(count_program(False, "SKIPPED: no device\n"), Tally(failed=1))

    def test_the_line_names_skips_only_when_there_are_some(self):
        self.assertEqual(str(Tally(3, 0)), "3 passed, 0 failed")
        self.assertEqual(str(Tally(3, 1, 2)), "3 passed, 1 failed, 2 skipped")


unittest.main()
