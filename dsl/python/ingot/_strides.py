"""What NumPy's `as_strided` may reach. A view that outlives its base has only its own elements."""

import importlib
from typing import Any

from ingot._core import Array


def check_reach(x: Any, shape: Any = None, strides: Any = None, *rest: Any, **more: Any) -> None:
    """Raises unless every element of that view is one of the array's, or of its base's."""
    if not isinstance(x, Array) or x.size == 0:
        return
    if str(x.device) != "cpu":
        raise TypeError(f"as_strided: an array on {x.device} has no memory that NumPy can see")
    numpy = importlib.import_module("numpy")
    view, bounds = numpy.lib.stride_tricks.as_strided, numpy.lib.array_utils.byte_bounds
    # Once its strides have been told, lending it out keeps them.
    _ = x.strides
    own = numpy.from_dlpack(x)
    whole = own if x.base is None else numpy.from_dlpack(x.base)
    wanted = view(own, shape, strides)
    if wanted.size == 0:
        return
    (low, high), (first, end) = bounds(whole), bounds(wanted)
    is_inside = low <= first and end <= high
    if is_inside and high - low > whole.nbytes:
        marks = numpy.zeros(high - low, bool)

        def marks_of(elements: Any) -> Any:
            return view(marks[elements.ctypes.data - low :], elements.shape, elements.strides)

        marks_of(whole)[...] = True
        is_inside = marks_of(wanted).all()
    if not is_inside:
        raise ValueError(
            "as_strided: the view reaches beyond the array's elements; "
            "if they are its base's, keep a name for that"
        )
