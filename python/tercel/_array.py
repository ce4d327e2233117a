"""A NumPy array that also answers what programs ask of Ultralytics' torch tensors."""

import builtins
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ._errors import UnavailableError


class _Size(int):
    """NumPy's `size` is a number, and torch's a method."""

    shape: tuple[int, ...]

    def __call__(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]


class Array(np.ndarray[Any, np.dtype[Any]]):
    """An ndarray, with the methods by which programs get at a torch tensor's values. Its elements are Arrays too."""

    device = "cpu"
    is_cuda = False

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return item if isinstance(item, Array) else np.asarray(item).view(Array)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __int__(self) -> builtins.int:
        return builtins.int(self.item())

    def __index__(self) -> builtins.int:
        """As torch's, for one element of any rank."""
        if self.size != 1 or self.dtype.kind not in "iu":
            raise TypeError("only an array of one integer is an index")
        return builtins.int(self)

    def __float__(self) -> builtins.float:
        return builtins.float(self.item())

    def __hash__(self) -> builtins.int:  # type: ignore[override]
        """An element finds its name in a dictionary, as NumPy's would."""
        if self.ndim > 0:
            raise TypeError("only one element of an array can be hashed")
        return hash(self.item())

    def __round__(self, digits: builtins.int | None = None) -> Any:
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

    def numpy(self) -> NDArray[Any]:
        """The same memory, as a plain ndarray."""
        return self.view(np.ndarray)

    def astype(self, *args: Any, **kwargs: Any) -> Any:
        """A plain ndarray: torch has no such method, so the caller expects NumPy's own elements."""
        return self.numpy().astype(*args, **kwargs)

    def cpu(self) -> Self:
        return self

    def detach(self) -> Self:
        return self

    def cuda(self, *_: object) -> Self:
        raise UnavailableError("Tercel's results are NumPy arrays. torch.from_numpy(array).cuda() moves one to a GPU")

    def to(self, *targets: object, **named: object) -> Any:
        """Takes "cpu" and types, torch's too."""
        array: Any = self
        for target in (*targets, named.get("device"), named.get("dtype")):
            if str(target).startswith(("cuda", "mps")) or type(target) is builtins.int:
                self.cuda()
            elif target is not None and str(target) != "cpu":
                array = array._as(target if isinstance(target, type) else str(target).removeprefix("torch."))
        return array

    def clone(self) -> Self:
        return self.copy()

    def dim(self) -> builtins.int:
        return self.ndim

    def numel(self) -> builtins.int:
        return builtins.int(self.size)

    def unique(self) -> "Array":
        return np.unique(self.numpy()).view(Array)

    def unsqueeze(self, dim: builtins.int) -> "Array":
        return np.expand_dims(self, dim).view(Array)

    def permute(self, *axes: builtins.int) -> Self:
        return self.transpose(*axes)

    def _as(self, dtype: type | str) -> "Array":
        return self.numpy().astype(dtype).view(Array)

    def bool(self) -> "Array":
        return self._as(np.bool_)

    def byte(self) -> "Array":
        return self._as(np.uint8)

    def int(self) -> "Array":
        return self._as(np.int32)

    def long(self) -> "Array":
        return self._as(np.int64)

    def half(self) -> "Array":
        return self._as(np.float16)

    def float(self) -> "Array":
        return self._as(np.float32)

    def double(self) -> "Array":
        return self._as(np.float64)


def to_numpy(values: Any) -> NDArray[Any]:
    """A plain ndarray. Another library's tensor comes through DLPack, with no copy if it is on the CPU."""
    if isinstance(values, np.ndarray) or not hasattr(values, "__dlpack__"):
        return np.asarray(values)
    if hasattr(values, "detach"):
        # torch's, which DLPack takes only without gradients, and NumPy only without bfloat16.
        values = values.detach().cpu()
        values = values.float() if str(values.dtype).endswith("bfloat16") else values
    return np.from_dlpack(values)
