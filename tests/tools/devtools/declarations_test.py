#!/usr/bin/python3 -B
"""A C++ declaration means the same in the registry, or is refused."""

import unittest

from clang import cindex

from devtools.generate.declarations import describe
from devtools.workspace import DevError


def read(declarations):
    source = f"namespace std {{ int nullopt; }}\nnamespace ingot {{\n{declarations}\n}}"
    unit = cindex.TranslationUnit.from_source("a.cc", ["-std=c++20"], [("a.cc", source)])
    *_, namespace = unit.cursor.get_children()
    *_, function = namespace.get_children()
    return describe("f", function, function, False)


class Declarations(unittest.TestCase):
    def test_defaults_are_spelt_as_python_spells_them(self):
        function = read(
            "/// Help.\nvoid f(double a, double b = -1e-5, bool c = true, int d = std::nullopt);"
        )
        self.assertEqual(function.signature(), "a, b=-1e-5, c=True, d=None")

    def test_options_go_by_name_unless_they_are_marked(self):
        function = read(
            "/// \\positional b\nstruct Options { double a = 1; bool b = false; };\n"
            "/// Help.\nvoid f(const Options& options = {});"
        )
        self.assertEqual(function.signature(), "b=False, *, a=1")

    def test_what_would_mean_something_else_is_refused(self):
        for text, problem in [
            ("void f(double a);", "needs a /// comment"),
            ("/// Help.\nvoid f(bool a = {});", "no literal"),
            ("/// Help.\nvoid f(double lambda);", "needs a name"),
            ("/// Help.\nvoid f(double);", "needs a name"),
            ("/// Help.\n/// \\view readonly\nvoid f();", "neither plain nor read-only"),
            ("struct O { double a{1}; };\n/// Help.\nvoid f(O options);", "needs ="),
        ]:
            with self.subTest(text), self.assertRaisesRegex(DevError, problem):
                read(text)


if __name__ == "__main__":
    unittest.main()
