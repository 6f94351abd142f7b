"""NumPy's functions and operators, when they meet an Ingot array."""

import dis
import sys
from collections.abc import Callable
from typing import Any

from ingot._core import Array, is_lent

# The ufuncs behind operators, and the methods that take the same operands the other way round.
_REFLECTED = {
    "add": "radd",
    "subtract": "rsub",
    "multiply": "rmul",
    "divide": "rtruediv",
    "floor_divide": "rfloordiv",
    "remainder": "rmod",
    "power": "rpow",
    "matmul": "rmatmul",
    "left_shift": "rlshift",
    "right_shift": "rrshift",
    "bitwise_and": "rand",
    "bitwise_or": "ror",
    "bitwise_xor": "rxor",
    "equal": "eq",
    "not_equal": "ne",
    "less": "gt",
    "less_equal": "ge",
    "greater": "lt",
    "greater_equal": "le",
}

# NumPy's functions that write to their first parameter, and its name.
_WRITERS = {
    "copyto": "dst",
    "fill_diagonal": "a",
    "place": "arr",
    "put": "a",
    "put_along_axis": "arr",
    "putmask": "a",
}
_SAVERS = {"save", "savetxt", "savez", "savez_compressed"}


def refuse_shuffle() -> None:
    """Called before one row of an array is assigned to another.

    NumPy's shuffle swaps rows through views, which would repeat some and lose others. It has no
    hook and no frame of its own, so it is known by the call that the innermost frame is making.
    """
    frame = sys._getframe(1)
    code = frame.f_code
    if "CALL" in dis.opname[code.co_code[frame.f_lasti]] and any(
        "shuffle" in name for name in code.co_names + code.co_varnames + code.co_freevars
    ):
        raise TypeError("NumPy cannot shuffle the rows of an Ingot array; index with a permutation")


def _on_numpys_arrays(
    function: Callable[..., Any], args: Any, kwargs: dict[str, Any], targets: list[object]
) -> Any:
    """The targets are written as copies, which are then assigned. The rest are read-only."""
    numpy = sys.modules["numpy"]
    written = {id(x): (x, numpy.array(x)) for x in targets if isinstance(x, Array)}

    def plain(x: object) -> object:
        if type(x) in (tuple, list):
            return type(x)(map(plain, x))  # type: ignore[call-arg,call-overload]
        if not isinstance(x, Array):
            return x
        return written[id(x)][1] if id(x) in written else numpy.asarray(x)

    result = function(*map(plain, args), **{name: plain(x) for name, x in kwargs.items()})
    for x, values in written.values():
        x[...] = values
    ours = {id(values): x for x, values in written.values()}
    if type(result) is tuple:
        return tuple(ours.get(id(each), each) for each in result)
    return ours.get(id(result), result)


def call_ufunc(_self: Array, ufunc: Any, method: str, /, *inputs: object, **options: Any) -> Any:
    """`n + x` is Ingot's, as `x + n` is. The rest, `n += x` too, is NumPy's."""
    name = _REFLECTED.get(ufunc.__name__)
    if name and method == "__call__" and not options and isinstance(inputs[1], Array):
        return getattr(inputs[1], f"__{name}__")(inputs[0])
    targets = [inputs[0]] if method == "at" else list(options.get("out", ()))
    return _on_numpys_arrays(getattr(ufunc, method), inputs, options, targets)


def call_function(
    _self: Array, function: Any, _types: object, args: Any, kwargs: dict[str, Any], /
) -> Any:
    """Any other function of NumPy's runs as it would on an object that it does not know."""
    name, plain = function.__name__, getattr(function, "__wrapped__", function)
    targets = [kwargs.get("out")]
    if name in _WRITERS:
        targets.append(args[0] if args else kwargs[_WRITERS[name]])
    if name in _SAVERS:
        # The file that is about to be emptied may be the very one that an array is mapped from.
        def safe(x: object) -> object:
            return x.__copy__() if isinstance(x, Array) and is_lent(x) else x

        args, kwargs = [safe(x) for x in args], {key: safe(x) for key, x in kwargs.items()}
    elif not any(isinstance(x, Array) for x in targets):
        return plain(*args, **kwargs)
    return _on_numpys_arrays(plain, args, kwargs, targets)
