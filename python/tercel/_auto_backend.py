"""A model's network alone."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._array import Array, to_numpy
from ._errors import ArgumentError
from ._keys import one_device, spell
from ._results import PathLike

if TYPE_CHECKING:
    from typing_extensions import Self


class AutoBackend:
    """Runs a model in any format, for those who bring their own pre- and postprocessing. Threads may share it.

    `dnn` takes OpenCV's back end, `data` is a dataset's YAML for a model without class names, and `fp16` allows 16-bit
    arithmetic. A checkpoint is fused whatever `fuse` says. Further keys are those that say how a model is loaded.
    """

    def __init__(
        self,
        model: PathLike = "yolo26n.pt",
        device: Any = None,
        dnn: bool = False,
        data: PathLike | None = None,
        fp16: bool = False,
        fuse: bool = True,
        verbose: bool = True,
        **keys: Any,
    ) -> None:
        named = {
            "model": model,
            "device": one_device(device),
            "dnn": dnn,
            "data": data,
            "quantize": 16 if fp16 else None,
        }
        self._take(_core.Backend(spell(named | keys)))
        if verbose:
            print(f"Loaded a model for {self.task}, with {len(self.names)} classes")

    @classmethod
    def _of(cls, backend: _core.Backend) -> Self:
        network = cls.__new__(cls)
        network._take(backend)
        return network

    def _take(self, backend: _core.Backend) -> None:
        self._backend = backend
        facts = backend.facts()
        self.names: dict[int, str] = dict(enumerate(facts["names"]))
        self.task: str = facts["task"]
        self.stride: int = facts["stride"]
        self.imgsz: tuple[int, int] = facts["imgsz"]
        """The height and width that it was trained or exported at."""
        self.channels: int = facts["channels"]
        self.fp16: bool = facts["fp16"]
        """Whether it takes or computes 16-bit floats. `forward` takes and gives float32 all the same."""
        self.nhwc: bool = facts["nhwc"]
        """Whether the file has its channels last. `forward` takes and gives NCHW all the same."""

    def forward(
        self, im: Any, augment: bool = False, visualize: bool | PathLike = False, embed: Sequence[int] | None = None
    ) -> Any:
        """One output as an array, or several as a list, for NCHW floats: for Ultralytics' models, RGB from 0 to 1.

        Every format gives the same form: dequantised, with coordinates in the input's pixels (a DETR's stay in 0..1),
        maps as NCHW, and the prototypes of masks last. The rest is for checkpoints: `visualize` is the folder for
        pictures of the feature maps, with True for the working folder, and `embed` gives [batch, values].
        """
        array = to_numpy(im)
        if array.ndim != 4:
            raise ArgumentError(f"the input is [batch, channels, height, width], and not {list(array.shape)}")
        if array.dtype.kind != "f":
            raise TypeError(f"the input must hold floats, and not {array.dtype}")
        folder = os.fsencode("." * visualize if isinstance(visualize, bool) else visualize)
        outputs = self._backend.forward(
            np.ascontiguousarray(array, np.float32), bool(augment), list(embed or ()), folder
        )
        arrays = [output.view(Array) for output in outputs]
        return arrays[0] if len(arrays) == 1 else arrays

    def __call__(self, im: Any, *args: Any, **kwargs: Any) -> Any:
        """Calls `forward`, also where a subclass has its own."""
        return self.forward(im, *args, **kwargs)

    def warmup(self, imgsz: tuple[int, int, int, int] | None = None) -> None:
        """Compiles it now for an input of this shape, by default one picture of its own size."""
        self._backend.warmup(imgsz or (1, self.channels, *self.imgsz))

    def eval(self) -> Self:
        """Does nothing."""
        return self
