"""The answer for one picture."""

from __future__ import annotations

import copy
import itertools
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import ArgumentError, Error
from ._parts import OBB, Boxes, DepthMap, Keypoints, Lines, Masks, Part, Probs, SemanticMask
from ._sources import Pixels, to_pixels
from ._table import Table
from .geometry import ImageInfo

if TYPE_CHECKING:
    from typing_extensions import Self

PathLike = str | os.PathLike[str]

_KINDS: dict[str, type[Part]] = {
    "boxes": Boxes,
    "masks": Masks,
    "probs": Probs,
    "keypoints": Keypoints,
    "obb": OBB,
    "semantic_mask": SemanticMask,
    "depth": DepthMap,
}
_MOST_CLASSES = 1_000_000


def encoded(text: object) -> bytes:
    return str(text).encode(errors="replace")


def by_label(names: Mapping[int, str] | Sequence[str]) -> Mapping[int, str]:
    return names if isinstance(names, Mapping) else dict(enumerate(names))


class Results(Table):
    """What a model found in one picture or frame. A part that its task lacks is None, as are `masks` if there is none.

    It has a length, can be iterated, and takes an int, a slice, a list or a boolean mask as an index.
    """

    boxes: Boxes | None = None
    masks: Masks | None = None
    probs: Probs | None = None
    keypoints: Keypoints | None = None
    obb: OBB | None = None
    semantic_mask: SemanticMask | None = None
    depth: DepthMap | None = None
    lines: Lines | None = None
    """From OCR."""
    save_dir: str | None = None
    frame: int | None = None
    """From 1, in a video or a stream."""
    time: float | None = None
    """Seconds since its start."""
    fps: float | None = None
    """Its frames in a second, divided by `vid_stride`."""
    dropped = 0
    """A stream's frames since its previous result that came damaged, or faster than they were used."""
    gap = 0.0
    """Seconds for which it was down since then."""
    truncated = False
    """`max_det` cut detections off."""
    error: Error | None = None
    """With `keep_errors=True`, why this input failed. It then has no picture and no parts."""
    _geometry: _core.ImageInfo | None = None
    _own_time: float | None = None
    _pixel_aspect = 1.0

    def __init__(
        self,
        orig_img: NDArray[Any],
        path: str,
        names: Mapping[int, str],
        boxes: Any = None,
        masks: Any = None,
        probs: Any = None,
        keypoints: Any = None,
        obb: Any = None,
        speed: dict[str, Any] | None = None,
        semantic_mask: Any = None,
        depth: Any = None,
    ) -> None:
        self.orig_img = orig_img
        """Upright, as BGR."""
        self.orig_shape: tuple[int, int] = (orig_img.shape[0], orig_img.shape[1])
        self.path = path
        self.names = names
        self.speed = speed or dict.fromkeys(("preprocess", "inference", "postprocess"))
        """In milliseconds."""
        self._set(boxes, masks, probs, keypoints, obb, semantic_mask, depth)

    def _set(self, *arrays: Any) -> None:
        for (name, kind), array in zip(_KINDS.items(), arrays, strict=True):
            if array is not None:
                data = array.data if isinstance(array, Part) else array
                setattr(self, name, Probs(data) if kind is Probs else kind(data, self.orig_shape))
        self._keep_geometry(self._geometry)

    def _keep_geometry(self, geometry: _core.ImageInfo | None) -> None:
        self._geometry = geometry
        if self.masks is not None:
            self.masks._geometry = geometry

    @property
    def geometry(self) -> ImageInfo | None:
        """From the picture to the model's input. None for a result that a program made itself."""
        return None if self._geometry is None else ImageInfo._of(self._geometry)

    def _parts(self) -> dict[str, Part]:
        return {name: part for name in (*_KINDS, "lines") if (part := getattr(self, name)) is not None}

    def _mapped(self, change: Callable[[Part], Part | None]) -> Self:
        changed = copy.copy(self)
        for name, part in self._parts().items():
            setattr(changed, name, change(part))
        return changed

    def _snapshot(self, picture: Any = None) -> _core.Snapshot:
        if self.error:
            raise self.error
        parts: dict[str, Any] = {}
        for name, part in self._parts().items():
            if isinstance(part, Lines):
                parts["corners"] = np.ascontiguousarray(part.data, np.float32)
                parts["texts"] = [None if text is None else encoded(text) for text in part.text]
            elif isinstance(part, Masks):
                parts[name] = part._bits()
            else:
                parts[name] = np.ascontiguousarray(part.data, np.int32 if name == "semantic_mask" else np.float32)
        known = by_label(self.names)
        labels = range(min(max(known, default=-1) + 1, _MOST_CLASSES))
        names = [encoded(known.get(label, label)) for label in labels]
        pixels = None if picture is None else to_pixels(picture)
        return _core.Snapshot(parts, self.orig_shape, names, pixels, self._geometry)

    def __len__(self) -> int:
        return next(map(len, self._parts().values()), 0)

    def __getitem__(self, index: Any) -> Self:
        return self._mapped(lambda part: part[index])

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        parts = ", ".join(f"{name}={list(part.shape)}" for name, part in self._parts().items())
        return f"Results({self.path!r}, {f'error={self.error!r}' if self.error else parts})"

    def _repr_jpeg_(self) -> bytes | None:
        """A notebook shows it as its picture."""
        return None if self.error else _core.encode_jpeg(self.plot())

    def cpu(self) -> Self:
        return self._mapped(Part.cpu)

    def numpy(self) -> Self:
        """With plain ndarrays in its parts."""
        return self._mapped(Part.numpy)

    def cuda(self) -> Self:
        """Raises, since the arrays are NumPy's."""
        return self._mapped(Part.cuda)

    def to(self, *targets: object, **named: object) -> Self:
        return self._mapped(lambda part: part.to(*targets, **named))

    def new(self) -> Self:
        """The same picture, with no parts."""
        return self._mapped(lambda _: None)

    def update(
        self,
        boxes: Any = None,
        masks: Any = None,
        probs: Any = None,
        obb: Any = None,
        keypoints: Any = None,
        semantic_mask: Any = None,
        depth: Any = None,
    ) -> None:
        """Replaces the parts that are given. Boxes are clipped to the picture."""
        self._set(boxes, masks, probs, keypoints, obb, semantic_mask, depth)
        if boxes is not None and self.boxes is not None:
            self.boxes.data = self.boxes.data.copy()
            self.boxes.data[:, :4] = self.boxes.xyxy.clip(0, self.orig_shape[::-1] * 2)

    def plot(
        self,
        conf: bool = True,
        line_width: float | None = None,
        font_size: float | None = None,
        font: str | None = None,
        pil: bool = False,
        img: Any = None,
        kpt_radius: int | None = None,
        kpt_line: bool = True,
        labels: bool = True,
        boxes: bool = True,
        masks: bool = True,
        probs: bool = True,
        show: bool = False,
        save: bool = False,
        filename: PathLike | None = None,
        color_mode: Literal["class", "instance"] = "class",
        txt_color: tuple[int, int, int] | None = None,
    ) -> Any:
        """A BGR copy of the picture, or of `img`, with the result drawn on it. With `pil`, a PIL image.

        Sizes are pixels, and by default suit the picture. `font` is an installed family, and `txt_color` is BGR.
        """
        if color_mode not in ("class", "instance"):
            raise ArgumentError(f"color_mode is 'class' or 'instance', and not {color_mode!r}")
        shown = self
        if self.boxes is None and self.obb is None and (self.masks or self.keypoints):
            shown, boxes, color_mode = copy.copy(self), False, "instance"
            shown.boxes = Boxes(np.zeros((len(self), 6), np.float32), self.orig_shape)
        drawn = shown._snapshot(self.orig_img if img is None else img).plot(
            line_width=max(round(line_width), 1) if line_width else None,
            boxes=bool(boxes),
            labels=bool(labels),
            conf=bool(conf),
            masks=bool(masks),
            probs=bool(probs),
            kpt_line=bool(kpt_line),
            by_instance=color_mode == "instance",
            kpt_radius=None if kpt_radius is None else round(kpt_radius),
            font_size=round(font_size) if font_size else None,
            font=os.fsencode(Path(font or "").stem),
            ink=None if txt_color is None else int.from_bytes(bytes(txt_color[:3]), "little"),
        )
        if save:
            _core.save_picture(drawn, os.fsencode(filename or self._file_name()))
        if show:
            self._show(drawn)
        if pil:
            from PIL import Image

            return Image.fromarray(drawn[..., ::-1])
        return drawn

    def _file_name(self) -> str:
        shown, is_masked, _ = str(self.path).partition("***")
        name = Path(f"results_{Path(shown.partition('?')[0] if is_masked else shown).name}")
        name = name if name.suffix.lower() in (".jpg", ".jpeg", ".png") else name.with_suffix(".jpg")
        # Two URLs may differ only in what is hidden, so such a one never takes the name of an earlier file.
        numbered = (name.with_stem(f"{name.stem}-{number}") for number in itertools.count(2))
        return str(next(file for file in itertools.chain([name], numbered) if not (is_masked and file.exists())))

    def _show(self, drawn: Pixels) -> None:
        if "ipykernel" in sys.modules:
            sys.modules["IPython.display"].display({"image/jpeg": _core.encode_jpeg(drawn)}, raw=True)
        else:
            _core.show(drawn, os.fsencode(self.path))

    def show(self, *args: Any, **keys: Any) -> None:
        """Shows `plot` in the notebook, or in a window until that is closed."""
        keys["show"] = True
        self.plot(*args, **keys)

    def save(self, filename: PathLike | None = None, *args: Any, **keys: Any) -> str:
        """Writes `plot` as .jpg or .png, by default to results_NAME. Returns the file's name."""
        name = os.fspath(filename or self._file_name())
        keys.update(save=True, filename=name)
        self.plot(*args, **keys)
        return name

    def save_txt(self, txt_file: PathLike, save_conf: bool = False) -> str:
        """Appends a line for each detection, in the form of a dataset's labels. With none, it writes no file."""
        if text := self._snapshot().labels(bool(save_conf)):
            Path(txt_file).parent.mkdir(parents=True, exist_ok=True)
            _core.append_text(text.encode(), os.fsencode(txt_file))
        return os.fspath(txt_file)

    def save_crop(self, save_dir: PathLike, file_name: PathLike = "im.jpg") -> None:
        """Writes each detection as save_dir/CLASS/NAME.jpg. A name that is taken gets -2, -3 and so on."""
        self._snapshot(self.orig_img).save_crops(os.fsencode(save_dir), os.fsencode(Path(file_name).with_suffix("")))

    def verbose(self) -> str:
        """As the console has it: "4 persons, 1 bus, "."""
        return self._snapshot().summary() + ", "

    def to_json(self, normalize: bool = False, decimals: int = 5) -> str:
        """`summary` as JSON."""
        return self._snapshot().json(bool(normalize), decimals)

    def summary(self, normalize: bool = False, decimals: int = 5) -> list[dict[str, Any]]:
        """A row for each detection or class. `normalize` divides coordinates by the picture's size."""
        rows: list[dict[str, Any]] = json.loads(self.to_json(normalize, decimals))
        return rows
