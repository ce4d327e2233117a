"""What to use in place of the parts of Ultralytics' tree that Tercel does not have."""

import sys
from collections.abc import Callable
from typing import NoReturn

_KEEP = "Import it from ultralytics, which can be installed beside Tercel"
_ZONES = "Use tercel.Zones, or zones= in track"
# The longest name that fits counts.
_ADVICE = {
    **dict.fromkeys(("SAM", "FastSAM", "NAS", "YOLOE", "YOLOWorld", "ASSETS", "download", "hub"), _KEEP),
    "checks": "Run 'tercel checks'",
    "settings": "Tercel has no settings. Give keys such as project= to each call",
    "cfg": "Give keys to each call, or a YAML file of them as cfg=",
    "data": f"predict and val read sources and datasets themselves. For training: {_KEEP}",
    "engine": "Use 'from tercel import Results, Boxes, Masks, Keypoints, Probs, OBB', and the methods of tercel.YOLO",
    "models": "Use tercel.YOLO, which finds a model's kind by itself",
    "nn": "Use tercel.AutoBackend for the network alone",
    "optim": f"Tercel does not train. {_KEEP}",
    "trackers": "Use model.track, or tercel.Tracker for your own detections",
    "solutions": f"Tercel has ObjectCounter, RegionCounter and ObjectBlurrer. Or: {_KEEP}",
    **{f"solutions.{name}": _ZONES for name in ("QueueManager", "TrackZone", "ParkingManagement")},
    "solutions.ObjectCropper": "Use save_crop=True, or Results.save_crop",
    "solutions.InstanceSegmentation": "Use model.track, and Results.plot(color_mode='instance')",
    "utils": f"Tercel has only utils.plotting. {_KEEP}",
    "utils.LOGGER": "Use verbose=False for silence. Warnings are tercel.TercelWarning",
    "utils.benchmarks": "Use model.benchmark",
    "utils.checks": "Run 'tercel checks'",
    "utils.metrics": "model.val gives tercel.Metrics",
    "utils.nms": "predict applies NMS. Its keys are conf, iou, classes and max_det",
    "utils.ops": "Boxes has xyxy, xywh and their normalised forms, and tercel.geometry maps between sizes",
    "utils.plotting": f"Tercel has Annotator, Colors and colors. Or: {_KEEP}",
    "utils.plotting.save_one_box": "Use Results.save_crop",
}


def advice_for(name: str) -> str | None:
    """For a dotted name that starts with "tercel.". None if Ultralytics has no such part."""
    parts = name.split(".")[1:]
    known = (_ADVICE.get(".".join(parts[:count])) for count in range(len(parts), 0, -1))
    advice = next(filter(None, known), None)
    return advice and f"Tercel has no {'.'.join(parts)}. {advice}"


def absent_from(module: str) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`."""

    def refuse(name: str) -> NoReturn:
        raise AttributeError(advice_for(f"{module}.{name}") or f"module {module!r} has no attribute {name!r}")

    return refuse


class _LastFinder:
    """Python asks it for a module that no other finder has, and also for a name that a package lacks."""

    @staticmethod
    def find_spec(fullname: str, *_: object) -> None:
        if fullname.startswith("tercel.") and (advice := advice_for(fullname)):
            raise ModuleNotFoundError(advice)


def install() -> None:
    sys.meta_path.append(_LastFinder)
