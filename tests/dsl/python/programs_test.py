"""Random programs with loops, views, masks and changing sizes give what NumPy gives.

Their values are small whole numbers, so no order of a sum can change an answer.
"""

import os
import random

import numpy as np
import pytest

import ingot as ig

FIRST_SEED = int(os.getenv("INGOT_TEST_SEED", "0"))
PROGRAMS = int(os.getenv("INGOT_TEST_PROGRAMS", "300"))
BATCH = 50

# A capital in braces stands for any expression of a shape: M is n by m, I is that less its border,
# R is a row, C a column, P the first i + 1 of a column, and S a scalar. The loop moves i and j.
PLACES = {
    "M": ["a[...]", "b[:]", "a[::-1]", "b[:, ::-1]", "turned.T[:]"],
    "I": ["a[1:-1, 1:-1]", "b[2:, 1:-1]", "a[:-2, 2:]", "b[1:-1, :-2]", "inner[:]"],
    "R": ["u[:]", "a[i]", "b[-1]", "b[i - 1]", "turned[:, i]", "u[::-1]"],
    "C": ["v[:]", "a[:, j]", "b[:, 0]", "b[::-1, j]", "turned[j]"],
    "P": ["v[: i + 1]", "a[: i + 1, j]", "b[n - i - 1 :, 1]", "v[i::-1]"],
    "S": ["a[i, j]", "b[0, -1]", "u[j]", "v[i]", "turned[j, i]"],
}
NAMES = {"M": ["a", "b", "kept"], "R": ["u"], "C": ["v"], "S": ["s"]}
FORMS = {
    "M": [
        "({M} + {R})",
        "({C}[:, None] - {M})",
        "np.roll({M}, k, axis=1)",
        "np.roll({M}, -1, axis=0)",
        "np.pad({I}, 1)",
        "(np.cumsum({M}, axis=1) % 7)",
        "np.outer({C} % 3, {R} % 3)",
        "({M}.T - {M}.T).T",
        "{M}[order]",
        "np.concatenate([{M}[i:], {M}[:i]])",
    ],
    "I": ["{M}[1:-1, 2:]", "np.diff({M}, axis=0)[1:, 1:-1]"],
    "R": [
        "({M}.sum(axis=0) % 11)",
        "{M}[: i + 1].max(axis=0)",
        "({P} % 3 @ ({M}[: i + 1] % 3) % 5)",
        "np.sort({R})",
        "{M}[i]",
    ],
    "C": ["({M} % 3 @ ({R} % 3) % 7)", "{M}.min(axis=1)", "({M}.T.sum(axis=0) % 5)", "{C}[order]"],
    "P": ["{C}[: i + 1]", "(np.cumsum({P}) % 5)", "({M}[: i + 1, j:].sum(axis=1) % 9)"],
    "S": ["({P}.sum() % 13)", "{I}.max()", "(u[u > {S}].sum() % 7)", "{R}[np.argmax({R})]"],
}
# X is the shape at hand.
ARITHMETIC = [
    "({X} + {X})",
    "({X} - {S})",
    "({X} * ({X} % 3))",
    "(2 * {X} - 1)",
    "({X} // 3)",
    "abs({X})",
    "np.maximum({X}, {X})",
    "(np.where({X} > {X}, {X}, 1) + 0)",
    "({X} * ({X} < 2))",
]
STATEMENTS = [
    "a[{M} > 2] = {S} % 5",
    "mask = {M} < 0; b[mask] = b[mask] % 4 - a[mask] % 3",
    "u[{R} != 1] -= 1",
    "a[[i, 0]] = a[[0, i]]",
    "np.add.at(v, order[: i + 1] // 2, {P} % 3)",
    "a, b = b, a",
    "kept = a.copy()",
    "inner = b[1:-1, 1:-1]; turned = a.T",
    "log.append({S})",
    "log.append({R} + 0)",
    "grown = np.concatenate([grown, {R}[:2]])",
    "if {S} > 0: u = {R} % 6",
    "s = s + np.count_nonzero(np.isin({R}, {P})) % 3",
    "v[i] = np.searchsorted(np.sort(u), {S}) % 9",
]


class Writer:
    def __init__(self, seed):
        self.draw = random.Random(seed)

    def filled(self, form, depth, own=None):
        first, *pieces = form.split("{")
        return first + "".join(
            self.expression(own if piece[0] == "X" else piece[0], depth) + piece[2:]
            for piece in pieces
        )

    def expression(self, shape, depth):
        if depth == 0 or self.draw.random() < 0.3:
            return self.draw.choice(PLACES[shape] + 3 * NAMES.get(shape, []))
        forms = FORMS[shape] if self.draw.random() < 0.35 else ARITHMETIC
        return self.filled(self.draw.choice(forms), depth - 1, shape)

    def statement(self, depth):
        if self.draw.random() < 0.3:
            return self.filled(self.draw.choice(STATEMENTS), depth - 1)
        shape = self.draw.choice("MMIIRRCPS")
        value = self.expression(shape, depth)
        bounded = self.draw.choice([f"{value} % 13 - 6", f"np.clip({value}, -9, 9)"])
        if shape in NAMES and self.draw.random() < 0.4:
            return f"{self.draw.choice(NAMES[shape])} = {bounded}"
        return f"{self.draw.choice(PLACES[shape])} {self.draw.choice(['=', '+=', '-='])} {bounded}"

    def program(self):
        depth = self.draw.randint(1, 3)
        body = [self.statement(depth) for _ in range(self.draw.randint(1, 4))]
        return "\n".join(
            [
                "inner, turned, kept = a[1:-1, 1:-1], b.T, a * 1",
                "s, log, grown = u[0], [], u[:1] * 1",
                "for k in range(steps):",
                "    i, j = k % n, 3 * k % m",
                *(f"    {line}" for line in body),
                self.statement(depth),
                "results = [a, b, u, v, s, inner, turned, kept, grown, *log]",
            ]
        )

    def sizes(self):
        """From arrays that are done on the spot, to ones that are split and threaded."""
        most = self.draw.choices([6, 20, 70, 400], [30, 30, 30, 1])[0]
        steps = self.draw.choices([1, 3, 12, 150], [10, 20, 10, most < 400])[0]
        return {"n": self.draw.randint(3, most), "m": self.draw.randint(3, most), "steps": steps}


def results(code, library, sizes, inputs):
    names = {"np": library, **sizes, **{name: library.array(x) for name, x in inputs.items()}}
    exec(code, names)
    return [np.asarray(x) for x in reversed(names["results"])]


def check(seed):
    writer = Writer(seed)
    text = writer.program()
    code = compile(text, "program", "exec")
    dtype = writer.draw.choice(["float64", "float64", "int64"])
    numbers = np.random.default_rng(seed)
    for _ in range(writer.draw.choice([1, 1, 3])):
        sizes = writer.sizes()
        n, m = sizes["n"], sizes["m"]
        shapes = {"a": (n, m), "b": (n, m), "u": m, "v": n}
        inputs = {name: numbers.integers(-5, 6, x).astype(dtype) for name, x in shapes.items()}
        inputs["order"] = numbers.permutation(n)
        about = f"seed {seed}, {dtype}, {sizes}:\n{text}"
        try:
            got = results(code, ig, sizes, inputs)
        except Exception as error:
            error.add_note(about)
            raise
        for x, y in zip(got, results(code, np, sizes, inputs), strict=True):
            assert x.dtype == y.dtype, about
            assert np.array_equal(x, y), about


@pytest.mark.parametrize("first", range(FIRST_SEED, FIRST_SEED + PROGRAMS, BATCH))
def test_random_programs_with_loops(first):
    before = ig.compile_mode()
    try:
        for seed in range(first, first + BATCH):
            ig.set_compile_mode("wait" if seed % 100 == 7 else "never" if seed % 4 == 0 else "auto")
            check(seed)
    finally:
        ig.set_compile_mode(before)
