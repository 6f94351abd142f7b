"""What release 0.1.0 stored opens whole. That release ran this file to write `stored`."""

import pickle
from pathlib import Path

import pytest

import ingot as ig

FOLDER = Path(__file__).parent / "stored"
TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"


def samples():
    grid = ig.reshape(ig.arange(12), (3, 4)) * 37 - 100
    arrays = {name: ig.astype(grid, getattr(ig, name)) for name in TYPES.split()}
    return arrays | {
        "complex64": ig.astype(grid * (1 - 2j), ig.complex64),
        "complex128": grid * (0.5 + 1j),
        "turned": ig.permute_dims(grid, (1, 0)),
        "stepped": grid[::-2, 1::2],
        "number": grid[1, 2] / 8,
        "empty": grid[:0],
        "größe/ends": ig.asarray([-0.0, 5e-324, float("inf")]),
    }


def pickled_samples():
    return samples() | {"bfloat16": ig.astype(ig.arange(5) - 1.5, ig.bfloat16)}


def write():
    for protocol in (2, 5):
        (FOLDER / f"protocol_{protocol}.pickle").write_bytes(
            pickle.dumps(pickled_samples(), protocol)
        )
    ig.save_npz(FOLDER / "plain.npz", samples())
    ig.save_npz(FOLDER / "compressed.npz", samples(), compressed=True)
    for name in ("turned", "number", "complex64"):
        ig.save(FOLDER / f"{name}.npy", samples()[name])


def contents(arrays):
    return {name: (x.dtype, x.shape, repr(x.tolist())) for name, x in arrays.items()}


@pytest.mark.parametrize("protocol", [2, 5])
def test_pickles(protocol):
    stored = pickle.loads((FOLDER / f"protocol_{protocol}.pickle").read_bytes())
    assert contents(stored) == contents(pickled_samples())


@pytest.mark.parametrize("name", ["plain", "compressed"])
def test_archives(name):
    assert contents(ig.load(FOLDER / f"{name}.npz")) == contents(samples())


@pytest.mark.parametrize("load", [ig.load, ig.load_mapped])
@pytest.mark.parametrize("name", ["turned", "number", "complex64"])
def test_single_arrays(name, load):
    assert contents({name: load(FOLDER / f"{name}.npy")}) == contents({name: samples()[name]})


if __name__ == "__main__":
    write()
