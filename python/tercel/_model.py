"""Models, with the inference API of Ultralytics."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, NoReturn, overload

import numpy as np

from . import _core, _sources
from ._array import Array
from ._auto_backend import AutoBackend
from ._errors import ArgumentError, ModelError
from ._interpreter import flush_output, open_calls, warn
from ._keys import one_device, spell
from ._keywords import BenchmarkKeys, ExportKeys, ModelKeys, PredictKeys, TrackKeys, ValKeys
from ._metrics import Metrics
from ._parts import Lines
from ._results import PathLike, Results, by_label, encoded

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Callback = Callable[[Any], object]

_EVENTS = [
    *(f"on_{mode}_{moment}" for mode in ("predict", "predict_batch", "val", "export") for moment in ("start", "end")),
    "on_predict_postprocess_end",
]
_KEPT_KEYS = {"tracker", *(name for name, _, _, stays in _core.keys_of(b"predict") if stays)}


def _to_results(facts: dict[str, Any], source: _sources.Source, names: dict[int, str]) -> Any:
    """With `embed`, the embedding alone."""
    if facts["error"]:
        result = Results(np.empty((0, 0, 3), np.uint8), facts["path"], names)
    else:
        parts = facts["parts"]
        texts = parts.pop("texts", None)
        arrays = {name: array.view(Array) for name, array in parts.items()}
        if "embedding" in arrays:
            return arrays["embedding"]
        corners = arrays.pop("corners", None)
        picture = source.arrays[facts["item"]] if facts["picture"] is None else facts["picture"]
        result = Results(picture, facts["path"], names, speed=facts["speed"], **arrays)
        result.truncated = facts["truncated"]
        result._keep_geometry(facts["geometry"])
        if corners is not None:
            result.lines = Lines(corners, result.orig_shape, texts)
    result.error, result.frame = facts["error"], facts["frame"]
    vars(result).update(facts["video"] or {})
    return result


def _next(call: _core.Call, waits: bool) -> dict[str, Any] | None:
    flush_output()
    return call.next(waits)


def _publish(call: _core.Call, results: list[Any]) -> None:
    """Saves and prints what a callback has left."""
    flush_output()
    for result in results:
        is_result = isinstance(result, Results) and not result.error
        call.publish(result._snapshot(result.orig_img) if is_result else None)


class YOLO:
    """A trained model in any format: a file, a folder, a URL, "hf://OWNER/NAME" or an official name.

    Keyword arguments are the command line's keys. Those that say how the model is loaded, such as `device`, and
    `tracker` stay in force from call to call. Others that are given here are the first `overrides`. Threads may share a
    model.
    """

    def __init__(
        self, model: PathLike = "yolo26n.pt", task: str | None = None, verbose: bool = False, **keys: Unpack[ModelKeys]
    ) -> None:
        self.model_name = self.ckpt_path = os.fspath(model)
        self.overrides: dict[str, Any] = {key: value for key, value in keys.items() if key not in _KEPT_KEYS}
        """Keys for every `predict` and `track`, under the call's own."""
        self.callbacks: dict[str, list[Callback]] = defaultdict(list)
        self._predictor: Any = None
        self.metrics: Metrics | None = None
        """Of the latest `val`."""
        self._model = _core.Model(self._spell({**keys, "model": model or None, "task": task}))
        if verbose:
            self.info()

    @staticmethod
    def _spell(keys: Mapping[str, Any]) -> _core.Keys:
        return spell({**keys, "device": one_device(keys["device"])} if "device" in keys else keys)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the model again, and raises if the file has other weights by then."""
        state = self._model.kept(), self.overrides, self._new_names(), self._model.fingerprint()
        return _reopen, (type(self), *state)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model_name!r})"

    @cached_property
    def _facts(self) -> tuple[str, list[str], int]:
        return self._model.facts()

    @cached_property
    def _names(self) -> dict[int, str]:
        return dict(enumerate(self._facts[1]))

    @property
    def names(self) -> dict[int, str]:
        """The class names, by label. Results share this dictionary. Setting it, or `model.names`, renames them."""
        network = self.__dict__.get("model")
        return network.names if isinstance(network, AutoBackend) else self._names

    @names.setter
    def names(self, names: dict[int, str]) -> None:
        self._names = names
        self._forget("model")

    def _new_names(self) -> dict[int, str]:
        """Of the classes that the user has renamed."""
        if "_names" not in vars(self):  # Asking for them can compile the model.
            return {}
        names = by_label(self.names)
        return {label: names[label] for label, own in enumerate(self._facts[1]) if names.get(label, own) != own}

    def _encoded_new_names(self) -> dict[int, bytes]:
        return {label: encoded(name) for label, name in self._new_names().items()}

    @property
    def predictor(self) -> Any:
        """What the callbacks of the latest call got. Setting it to None forgets the tracks."""
        return self._predictor

    @predictor.setter
    def predictor(self, _: None) -> None:
        self._predictor = None
        self._model.forget_tracks()

    @property
    def task(self) -> str:
        return self._facts[0]

    @property
    def _is_checkpoint(self) -> bool:
        return self._facts[2] > 0

    @property
    def device(self) -> str | None:
        """None for an export, as in Ultralytics."""
        device = self._model.kept().get("device", "cpu")
        return (f"cuda:{device}" if device.isdigit() else device) if self._is_checkpoint else None

    @cached_property
    def model(self) -> AutoBackend | str:
        """A checkpoint's network, or an export's path."""
        if not self._is_checkpoint:
            return self.model_name
        network = AutoBackend._of(self._model.network())
        network.names = self.names
        return network

    def to(self, device: Any) -> Self:
        """Moves it to a device, such as "cpu", 0 or "cuda:0"."""
        self._model.load(self._spell({"device": device}))
        self._names = self.names
        self._forget("model")
        return self

    def _forget(self, *cached: str) -> None:
        for name in cached:
            self.__dict__.pop(name, None)

    def _facts_have_changed(self) -> bool:
        """Classes that the user has renamed stay so until they have."""
        return self._facts != self._model.facts()

    def cpu(self) -> Self:
        return self.to("cpu")

    def cuda(self, device: Any = 0) -> Self:
        return self.to(device)

    def fuse(self) -> Self:
        """Does nothing: a checkpoint is fused as it is opened."""
        return self

    def eval(self) -> Self:
        """Does nothing."""
        return self

    def info(self, detailed: bool = False, verbose: bool = True, imgsz: Any = None) -> tuple[int, int, int, float]:
        """Prints what `tercel inspect` does. Returns the layers, the parameters, 0 gradients, and the GFLOPs."""
        if verbose:
            print(self._model.inspect(spell({"imgsz": imgsz})), end="")
        report = json.loads(self._model.inspect(spell({"imgsz": imgsz, "json": True})))
        flops = (report["flops"] or {}).get("value")
        layers = self._facts[2] + self._is_checkpoint
        return layers, report["parameters"] or 0, 0, flops / 1e9 if isinstance(flops, int | float) else 0.0

    def add_callback(self, event: str, func: Callback) -> None:
        """For the on_predict_ events, and the start and end of val and export. `func` gets the call's state."""
        if event not in _EVENTS:
            warn(f"the event {event!r} never happens. There are {', '.join(_EVENTS)}")
        self.callbacks[event].append(func)

    def clear_callback(self, event: str) -> None:
        self.callbacks.pop(event, None)

    def reset_callbacks(self) -> None:
        self.callbacks.clear()

    def _fire(self, state: SimpleNamespace, *events: str) -> None:
        for event in events:
            for callback in self.callbacks.get(event, ()):
                callback(state)

    def _deliver(self, call: _core.Call, source: _sources.Source, keys: dict[str, Any]) -> Generator[Any, None, None]:
        try:
            state = self._predictor = SimpleNamespace(args=SimpleNamespace(**keys), save_dir=call.folder(), results=[])
            if "persist" in keys:
                state.trackers = [SimpleNamespace(reset=self._model.forget_tracks)]
            self._fire(state, "on_predict_start")
            while facts := _next(call, may_change := bool(self.callbacks.get("on_predict_postprocess_end"))):
                self._fire(state, "on_predict_batch_start")
                result = _to_results(facts, source, self.names)
                state.results = [result]
                if isinstance(result, Results):
                    result.save_dir = state.save_dir
                    state.batch = ([result.path], [result.orig_img], [""])
                self._fire(state, "on_predict_postprocess_end")
                if may_change:
                    _publish(call, state.results)
                self._fire(state, "on_predict_batch_end")
                yield from state.results
            self._fire(state, "on_predict_end")
        finally:
            call.close()

    def _run(self, tracks: bool, given: Any, stream: bool, given_keys: Mapping[str, Any]) -> Any:
        keys = {**self.overrides, **given_keys}
        if "model" in keys:
            raise ArgumentError("model= belongs to YOLO(...), and not to a call")
        if given is None:
            raise ArgumentError("there is no source. Give a path, a URL, a camera's number or a picture")
        keeps_errors = bool(keys.pop("keep_errors", False))
        source = _sources.read(given)
        new_names = self._encoded_new_names()
        call = self._model.start(tracks, self._spell(keys), source.items, source.planes, keeps_errors, new_names)
        open_calls.add(call)
        if keys.keys() & {"cfg", "data", "task", "recognizer"} and self._facts_have_changed():
            self._forget("_facts", "_names", "model")
        results = self._deliver(call, source, keys)
        return results if stream else list(results)

    @overload
    def predict(
        self, source: Any = None, stream: Literal[False] = False, **keys: Unpack[PredictKeys]
    ) -> list[Results]: ...
    @overload
    def predict(
        self, source: Any = None, *, stream: Literal[True], **keys: Unpack[PredictKeys]
    ) -> Iterator[Results]: ...
    @overload
    def predict(self, source: Any, stream: bool, **keys: Unpack[PredictKeys]) -> list[Results] | Iterator[Results]: ...
    def predict(
        self, source: Any = None, stream: bool = False, **keys: Unpack[PredictKeys]
    ) -> list[Results] | Iterator[Results]:
        """A result for each picture or frame, in order: a list, or with `stream` a generator.

        `source` is a file, folder, glob, list file, URL or camera's number; a BGR array; a PIL image; a file's bytes;
        a list of any of those; or a tensor of RGB planes from 0 to 1. An input that was named outright raises if it
        fails, and one of a folder's is passed over with a warning. With `keep_errors=True`, either gives a result that
        has an `error`.
        """
        results: list[Results] | Iterator[Results] = self._run(False, source, stream, keys)
        return results

    @overload
    def __call__(
        self, source: Any = None, stream: Literal[False] = False, **keys: Unpack[PredictKeys]
    ) -> list[Results]: ...
    @overload
    def __call__(
        self, source: Any = None, *, stream: Literal[True], **keys: Unpack[PredictKeys]
    ) -> Iterator[Results]: ...
    @overload
    def __call__(self, source: Any, stream: bool, **keys: Unpack[PredictKeys]) -> list[Results] | Iterator[Results]: ...
    def __call__(
        self, source: Any = None, stream: bool = False, **keys: Unpack[PredictKeys]
    ) -> list[Results] | Iterator[Results]:
        """Calls `predict`, also where a subclass has its own."""
        return self.predict(source, stream, **keys)

    @overload
    def track(
        self, source: Any = None, stream: Literal[False] = False, persist: bool = False, **keys: Unpack[TrackKeys]
    ) -> list[Results]: ...
    @overload
    def track(
        self, source: Any = None, *, stream: Literal[True], persist: bool = False, **keys: Unpack[TrackKeys]
    ) -> Iterator[Results]: ...
    @overload
    def track(
        self, source: Any, stream: bool, persist: bool = False, **keys: Unpack[TrackKeys]
    ) -> list[Results] | Iterator[Results]: ...
    def track(
        self, source: Any = None, stream: bool = False, persist: bool = False, **keys: Unpack[TrackKeys]
    ) -> list[Results] | Iterator[Results]:
        """As `predict`, with an `id` for each box. With `persist`, tracks go on from the call or file before."""
        results: list[Results] | Iterator[Results] = self._run(True, source, stream, {**keys, "persist": bool(persist)})
        return results

    def warmup(self, *shapes: Sequence[int], **keys: Unpack[PredictKeys]) -> Self:
        """Does now what makes a first picture slow, for pictures of each (height, width) under these keys.

        By default it is for 640 x 640. For a video or a folder, give `performance="throughput"`.
        """
        sides = [(int(shape[0]), int(shape[1])) for shape in shapes or [(640, 640)]]
        if min(map(min, sides)) < 1:
            raise ArgumentError(f"a picture's height and width are positive, and not {min(sides, key=min)}")
        self._model.warmup(sides, self._spell({**self.overrides, **keys}))
        return self

    def embed(self, source: Any = None, stream: bool = False, **keys: Unpack[PredictKeys]) -> Any:
        """A checkpoint's feature vector for each picture: of the layers in `embed`, or the last before the head."""
        layers = keys.get("embed")
        return self._run(
            False, source, stream, {**keys, "embed": True if layers is None or layers is False else layers}
        )

    def val(self, **keys: Unpack[ValKeys]) -> Metrics:
        """Measures its accuracy on the dataset that `data` names."""
        state = SimpleNamespace(args=SimpleNamespace(**keys))
        self._fire(state, "on_val_start")
        metrics = state.metrics = self.metrics = Metrics(self._model.val(self._spell(keys), self._encoded_new_names()))
        self._fire(state, "on_val_end")
        return metrics

    def export(self, **keys: Unpack[ExportKeys]) -> str:
        """Writes it in the `format` onnx, openvino, engine or triton. Returns the file or folder."""
        state = SimpleNamespace(args=SimpleNamespace(**keys))
        self._fire(state, "on_export_start")
        written = state.file = self._model.export(self._spell(keys), self._encoded_new_names())
        self._fire(state, "on_export_end")
        return written

    def benchmark(self, **keys: Unpack[BenchmarkKeys]) -> list[dict[str, Any]]:
        """Measures it with each back end and precision that runs it here. Returns a row for each."""
        flush_output()
        rows: list[dict[str, Any]] = json.loads(self._model.benchmark(self._spell(keys)))["results"]
        return rows

    def train(self, *_: Any, **__: Any) -> NoReturn:
        """Raises, as `tune` does."""
        raise NotImplementedError(
            "Tercel runs trained models. To train one, use Ultralytics: from ultralytics import YOLO"
        )

    tune = train


class RTDETR(YOLO):
    """The same as YOLO, which finds a model's kind by itself."""

    def __init__(self, model: PathLike = "rtdetr-l.pt", **keys: Any) -> None:
        super().__init__(model, **keys)


class OCR(YOLO):
    """Finds, straightens and reads lines of text. Each result has them in `lines`, and their scores in `boxes.conf`.

    Without a `detector`, each picture is one line. `orientation` is a classifier that tells which are upside down.
    """

    def __init__(
        self,
        detector: PathLike | None = None,
        *,
        recognizer: PathLike,
        orientation: PathLike | None = None,
        **keys: Any,
    ) -> None:
        super().__init__(detector or "", recognizer=recognizer, orientation=orientation, **keys)


def _reopen(
    kind: type[YOLO], keys: dict[str, Any], overrides: dict[str, Any], new_names: dict[int, str], fingerprint: str = ""
) -> YOLO:
    model = kind.__new__(kind)
    YOLO.__init__(model, keys.pop("model", ""), **keys)
    if fingerprint and model._model.fingerprint() != fingerprint:
        raise ModelError(f"{model.model_name}: its file has changed since the pickled model was opened")
    model.overrides = overrides
    if new_names:
        model.names.update(new_names)
    return model
