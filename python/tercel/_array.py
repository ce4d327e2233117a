"""NumPy's arrays and numbers, which also answer what programs ask of Ultralytics' torch tensors."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import UnavailableError

if TYPE_CHECKING:
    from typing_extensions import Self

_ARITHMETIC = [
    "neg",
    "abs",
    *(side + name for side in ("", "r") for name in ("add", "sub", "mul", "truediv", "floordiv")),
]


class _TorchMethods:
    """Those by which programs get at a tensor's values."""

    __slots__ = ()
    is_cuda = False

    def numpy(self) -> NDArray[Any]:
        """A plain ndarray, with an array's own memory."""
        return np.asarray(self)

    def cpu(self) -> Self:
        return self

    def detach(self) -> Self:
        return self

    def cuda(self, *_: object) -> Self:
        raise UnavailableError("Tercel's results are NumPy arrays. torch.from_numpy(array).cuda() moves one to a GPU")

    def to(self, *targets: object, **named: object) -> Any:
        """Takes "cpu" and types, torch's too."""
        values: Any = self
        for target in (*targets, named.get("device"), named.get("dtype")):
            if str(target).startswith(("cuda", "mps")) or type(target) is builtins.int:
                self.cuda()
            elif target is not None and str(target) != "cpu":
                values = values._as(target if isinstance(target, type) else str(target).removeprefix("torch."))
        return values

    def type(self, dtype: object) -> Any:
        return self.to(dtype)

    def clone(self) -> Any:
        return _dressed(self.numpy().copy())

    def dim(self) -> builtins.int:
        return self.numpy().ndim

    def numel(self) -> builtins.int:
        return self.numpy().size

    def contiguous(self) -> Any:
        return _dressed(np.asarray(self, order="C"))

    def abs(self) -> Any:
        return _dressed(np.abs(self.numpy()))

    def clamp(self, min: Any = None, max: Any = None) -> Any:
        return _dressed(self.numpy().clip(min, max))

    def unique(self, *, return_inverse: builtins.bool = False, return_counts: builtins.bool = False) -> Any:
        find: Any = np.unique
        found = find(self.numpy(), return_inverse=return_inverse, return_counts=return_counts)
        return tuple(map(_dressed, found)) if isinstance(found, tuple) else _dressed(found)

    def unsqueeze(self, dim: builtins.int) -> Any:
        return _dressed(np.expand_dims(self.numpy(), dim))

    def permute(self, *axes: builtins.int) -> Any:
        return _dressed(self.numpy().transpose(*axes))

    def _as(self, dtype: builtins.type | str) -> Any:
        return _dressed(self.numpy().astype(dtype))

    def bool(self) -> Any:
        return self._as(np.bool_)

    def byte(self) -> Any:
        return self._as(np.uint8)

    def int(self) -> Any:
        return self._as(np.int32)

    def long(self) -> Any:
        return self._as(np.int64)

    def half(self) -> Any:
        return self._as(np.float16)

    def float(self) -> Any:
        return self._as(np.float32)

    def double(self) -> Any:
        return self._as(np.float64)


class _Size(int):
    """NumPy's `size` is a number, and torch's a method."""

    shape: tuple[int, ...]

    def __call__(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]


class _Ranked(NamedTuple):
    values: Any
    indices: Any


def _along_dim(name: str) -> Any:
    """NumPy's method, which also takes torch's `dim` and `keepdim`. With `dim`, `max` and `min` add the indices."""

    def method(self: Array, *args: Any, **keys: Any) -> Any:
        renamed = {{"dim": "axis", "keepdim": "keepdims"}.get(key, key): value for key, value in keys.items()}
        values = _dressed(getattr(self.numpy(), name)(*args, **renamed))
        if name in ("max", "min") and "dim" in keys:
            return _Ranked(values, getattr(self, f"arg{name}")(**renamed))
        return values

    return method


class Array(np.ndarray[Any, np.dtype[Any]], _TorchMethods):
    """An ndarray, with the methods by which programs get at a torch tensor's values. Its numbers have most of them.

    A call that NumPy understands has NumPy's meaning. Torch's keywords, such as `dim`, ask for torch's.
    """

    device = "cpu"

    all, any, sum, mean, squeeze = map(_along_dim, ("all", "any", "sum", "mean", "squeeze"))
    max, min, argmax, argmin = map(_along_dim, ("max", "min", "argmax", "argmin"))

    def argsort(self, *args: Any, dim: int | None = None, descending: bool = False, **keys: Any) -> Any:
        if dim is None and not descending:
            return super().argsort(*args, **keys)
        ranks = np.unique(self.numpy(), return_inverse=True)[1].reshape(self.shape)  # Any type's can be negated.
        return _dressed(np.argsort(-ranks if descending else ranks, -1 if dim is None else dim, kind="stable"))

    def sort(self, *args: Any, **keys: Any) -> Any:
        if keys.keys() & {"dim", "descending"}:
            dim = keys.get("dim", -1)
            return self.topk(self.shape[dim], dim, largest=keys.get("descending", False))
        if not keys and not self.flags.c_contiguous:
            raise TypeError(
                "NumPy's sort() would reorder these columns of the result in place. "
                "Write sort(dim=-1) for torch's values and indices, or numpy.sort(array) for a copy"
            )
        return super().sort(*args, **keys)

    def topk(self, k: int, dim: int = -1, largest: bool = True) -> Any:
        indices = self.argsort(dim=dim, descending=largest).take(range(k), dim)
        return _Ranked(_dressed(np.take_along_axis(self.numpy(), indices, dim)), indices)

    def __getitem__(self, index: Any) -> Any:
        return _dressed(super().__getitem__(index))

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __array_wrap__(self, array: Any, *_: Any) -> Any:
        return _dressed(array)

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        """As torch's, for one element of any rank."""
        if self.size != 1 or self.dtype.kind not in "iu":
            raise TypeError("only an array of one integer is an index")
        return int(self)

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.item(), digits)

    def __repr__(self) -> str:
        return repr(self.numpy())

    def __str__(self) -> str:
        return str(self.numpy())

    @property
    def size(self) -> _Size:
        size = _Size(super().size)
        size.shape = self.shape
        return size


@cache
def _number_type(dtype: np.dtype[Any]) -> Any:
    """A true NumPy scalar, since libraries that take an Array for an ndarray hash, test and serialise its elements."""

    def keeping_the_methods(operator: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *operands: _dressed(operator(*operands))

    base = dtype.type
    members = {f"__{name}__": keeping_the_methods(getattr(base, f"__{name}__")) for name in _ARITHMETIC}
    return type(base.__name__, (base, _TorchMethods), {"__slots__": (), "__round__": Array.__round__, **members})


def _dressed(values: Any) -> Any:
    """With torch's methods, if it is an array or a number."""
    if isinstance(values, np.ndarray):
        if values.ndim > 0:
            return values if type(values) is Array else values.view(Array)
        values = np.asarray(values)[()]
    return _number_type(values.dtype)(values) if isinstance(values, np.number) else values


def to_numpy(values: Any) -> NDArray[Any]:
    """A plain ndarray. Another library's tensor comes through DLPack, with no copy if it is on the CPU."""
    if isinstance(values, np.ndarray) or not hasattr(values, "__dlpack__"):
        return np.asarray(values)
    if hasattr(values, "detach"):
        # torch's, which DLPack takes only without gradients, and NumPy only without bfloat16.
        values = values.detach().cpu()
        values = values.float() if str(values.dtype).endswith("bfloat16") else values
    return np.from_dlpack(values)
