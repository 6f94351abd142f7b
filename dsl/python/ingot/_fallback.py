"""The rest of NumPy. It computes what Ingot lacks, and its results come back as Ingot's arrays."""

import contextlib
import functools
import importlib
import importlib.util
import inspect
import operator
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ingot import _core, _strides
from ingot._core import Array, Outcome

Function = Callable[..., Any]

_asarray = _core.function("asarray", Outcome.created, None, __name__, None)

# Those that write to their first argument. The others do so only to `out`.
_WRITERS = {"at", "copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask", "shuffle"}
# The file that these are about to empty may be the very one that an array is mapped from.
_SAVERS = {"save", "savetxt", "savez", "savez_compressed"}
# These show memory that is not an array's.
_SHARERS = {"as_array", "frombuffer"}
# Where NumPy keeps those that Ingot has at its top.
_ELSEWHERE = {"sliding_window_view": "lib.stride_tricks.sliding_window_view"}
# These make functions of arrays.
_MAKERS = {"frompyfunc", "vectorize"}


def _mapped(change: Function, tree: Any) -> Any:
    if isinstance(tree, tuple) or type(tree) is list:
        branches = [_mapped(change, branch) for branch in tree]
        return getattr(type(tree), "_make", type(tree))(branches)
    return change(tree)


@functools.lru_cache(maxsize=1024)
def _positions_of_out(function: Function) -> slice:
    if isinstance(function, sys.modules["numpy"].ufunc):
        return slice(function.nin, None)
    with contextlib.suppress(TypeError, ValueError):
        position = list(inspect.signature(function).parameters).index("out")
        return slice(position, position + 1)
    return slice(0)


class _Call:
    """The arrays of one call. NumPy gets read-only views, and copies of those that it writes."""

    def __init__(self, targets: Iterable[object], is_saving: bool) -> None:
        self.numpy = importlib.import_module("numpy")
        self.targets = {id(x) for x in targets}
        self.is_saving = is_saving
        self.given: list[tuple[Any, Any]] = []

    def outward(self, x: Any) -> Any:
        if not isinstance(x, Array):
            if isinstance(x, self.numpy.ndarray) and id(x) in self.targets:
                self.given.append((x, x))
            return getattr(x, "__in_numpy__", x)
        if known := [theirs for ours, theirs in self.given if ours is x]:
            return known[0]
        copies = id(x) in self.targets or (self.is_saving and _core.is_lent(x))
        theirs = self.numpy.array(x) if copies else self.numpy.asarray(x)
        self.given.append((x, theirs[()] if _core.is_scalar(x) else theirs))
        return self.given[-1][1]

    def write_back(self) -> None:
        for ours, theirs in self.given:
            if id(ours) in self.targets and ours is not theirs:
                ours[...] = theirs

    def is_view(self, result: object) -> bool:
        return type(result) is self.numpy.ndarray and any(
            result is not theirs and self.numpy.may_share_memory(result, theirs)
            for _, theirs in self.given
        )

    def inward(self, result: Any, shares: bool = False) -> Any:
        if known := [ours for ours, theirs in self.given if theirs is result]:
            return known[0]
        is_scalar = isinstance(result, self.numpy.generic)
        if not is_scalar and type(result) is not self.numpy.ndarray:
            return result
        if result.dtype.name not in _core.DType.__members__:
            return result
        if shares and not is_scalar and result.flags.aligned and result.dtype.isnative:
            return _core.borrow(result, True)
        device = next((x.device for x, _ in self.given if isinstance(x, Array)), None)
        ours = _asarray(result, device=device)
        return ours[()] if is_scalar else ours


def compute(name: str, function: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Calls one of NumPy's functions, whose name that is."""
    if _core.is_transforming():
        raise TypeError(
            f"{name}: Ingot leaves this call to NumPy, which cannot follow it under grad or compile"
        )
    _core.note_numpy_call()
    importlib.import_module("logging").getLogger("ingot").info("%s is computed by NumPy", name)
    last = name.rpartition(".")[2]
    targets: list[object] = []
    _mapped(targets.append, [kwargs.get("out"), args[_positions_of_out(function)]])
    targets += [*args, *kwargs.values()][:1] if last in _WRITERS else []
    call = _Call(targets, last in _SAVERS)

    def run(convert: Function) -> Any:
        return function(
            *_mapped(convert, args), **{k: _mapped(convert, x) for k, x in kwargs.items()}
        )

    if last == "as_strided":
        _strides.check_reach(*args, **kwargs)
    result = run(call.outward)
    call.write_back()
    parts = result if isinstance(result, tuple | list) else [result]
    if not any(map(call.is_view, parts)) or any(str(x.device) != "cpu" for x, _ in call.given):
        return _mapped(functools.partial(call.inward, shares=last in _SHARERS), result)
    # A view has to be one of the array's own memory, so that writes reach both ways.
    shared = run(lambda x: call.numpy.from_dlpack(x) if isinstance(x, Array) else call.outward(x))
    return _mapped(functools.partial(call.inward, shares=True), shared)


class Delegate:
    """Stands for one of NumPy's functions."""

    def __init__(self, name: str, function: Function) -> None:
        self.__name__ = name.rpartition(".")[2]
        self.__doc__ = function.__doc__
        self.__in_numpy__ = self.__wrapped__ = function
        self._name = name

    def __call__(self, *args: object, **kwargs: object) -> Any:
        if self.__name__ in _MAKERS:
            made = self.__wrapped__(*args, **kwargs)
            return Delegate(f"{self._name}.{getattr(made, '__name__', 'function')}", made)
        return compute(self._name, self.__wrapped__, args, kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _as_ours(f"{self._name}.{name}", getattr(self.__wrapped__, name))

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            setattr(self.__wrapped__, name, value)

    def __reduce__(self) -> tuple[Function, tuple[object, ...]]:
        return Delegate, (self._name, self.__wrapped__)

    def __repr__(self) -> str:
        return f"<ingot.{self._name}, computed by NumPy>"


def _as_ours(name: str, theirs: Any) -> Any:
    if isinstance(theirs, ModuleType):
        return importlib.import_module(f"ingot.{name}")
    is_function = callable(theirs) and (not isinstance(theirs, type) or name in _MAKERS)
    return Delegate(name, theirs) if is_function else theirs


def numpys(name: str) -> Any:
    """What stands for NumPy's attribute of this name, such as 'linalg.cond'."""
    if name.rpartition(".")[2].startswith("_"):
        raise AttributeError(f"ingot has no attribute {name!r}")
    try:
        theirs = operator.attrgetter(_ELSEWHERE.get(name, name))(importlib.import_module("numpy"))
    except ImportError:
        raise AttributeError(
            f"ingot has no attribute {name!r}. If NumPy has, install it, and Ingot will call it"
        ) from None
    except AttributeError:
        raise AttributeError(f"ingot has no attribute {name!r}, and nor has NumPy") from None
    return _as_ours(name, theirs)


def attribute(module: str, name: str) -> Any:
    """For the `__getattr__` of one of the package's modules."""
    ours = sys.modules["ingot"]
    if module == "ingot.lib.stride_tricks" and name in ours.__all__:
        return getattr(ours, name)
    return numpys(f"{module}.{name}".removeprefix("ingot."))


class Submodules:
    """Lets `import` find NumPy's other modules under our name, such as `ingot.testing`."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        if package != "ingot" or "._" in name or importlib.util.find_spec("numpy") is None:
            return None
        try:
            is_there = isinstance(
                operator.attrgetter(rest)(importlib.import_module("numpy")), ModuleType
            )
        except AttributeError:
            is_there = False
        return ModuleSpec(name, self, is_package=True) if is_there else None  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = functools.partial(attribute, module.__name__)
