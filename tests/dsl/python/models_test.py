"""Checkpoints and fast math."""

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal

import ingot as ig


def test_the_reference_library_and_ingot_read_each_others_files(tmp_path):
    path = tmp_path / "m.safetensors"
    arrays = {
        "b": np.array([True, False, True]),
        "h": np.arange(6).reshape(2, 3).astype(ml_dtypes.bfloat16),
        "w": np.array(2.5, np.float32),
    }
    safetensors.numpy.save_file(arrays, path, {"format": "np"})
    assert ig.safetensors_metadata(path) == {"format": "np"}
    loaded = ig.load_safetensors(path, mapped=True)
    assert loaded["h"].dtype == ig.bfloat16
    with pytest.raises(ValueError, match="read-only"):
        loaded["h"][0] = 1
    ig.save_safetensors(path, loaded)
    for name, x in safetensors.numpy.load_file(path).items():
        assert_array_equal(x, arrays.pop(name), strict=True)
    assert not arrays


def test_a_checkpoint_comes_back_nested_as_it_was(tmp_path):
    path = tmp_path / "m.safetensors"
    state = {"layers": [{"w": ig.ones(2)}, (np.arange(3), None)], 3: 7, "empty": {}}
    ig.save_safetensors(path, state, metadata={"epoch": "2"})
    assert set(safetensors.numpy.load_file(path)) == {"layers.0.w", "layers.1.0", "3"}
    assert ig.safetensors_metadata(path) == {"epoch": "2"}
    back = ig.load_safetensors(path)
    assert list(back) == list(state)
    (first, (ramp, nothing)) = back["layers"]
    assert (first["w"].tolist(), ramp.tolist(), nothing) == ([1, 1], [0, 1, 2], None)
    assert (back[3], back["empty"], type(back["layers"][1])) == (7, {}, tuple)
    with pytest.raises(ValueError, match=r"named 'a\.b'"):
        ig.save_safetensors(path, {"a.b": 1, "a": {"b": 2}})
    with pytest.raises(TypeError, match="'name' is not an array"):
        ig.save_safetensors(path, {"name": "text"})


def test_fast_math_is_a_scope_and_a_decorator():
    def residual(x):
        return x * x - (1 + 2**-11)

    x = ig.eval(ig.full(2, 1 + 2**-12, dtype=ig.float32))
    compiled = ig.compile(residual)
    for _ in range(2):
        assert residual(x)[0] == compiled(x)[0] == 0
        with ig.fast_math():
            assert residual(x)[0] == compiled(x)[0] == 2**-24
        assert ig.fast_math()(residual)(x)[0] == 2**-24
