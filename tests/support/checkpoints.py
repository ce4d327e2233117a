"""Writes tiny Ultralytics checkpoints of every task, as torch.save would, without PyTorch."""

import io
import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path

import numpy as np


class Global:
    """A class or function, which is pickled by its name and need not exist."""

    def __init__(self, name):
        self.module, _, self.name = name.rpartition(".")


class Call:
    def __init__(self, name, *arguments, state=None):
        self.callee, self.arguments, self.state = Global(name), arguments, state


class Storage:
    def __init__(self, array):
        self.array = array


class Pickler(pickle._Pickler):
    def __init__(self, file, protocol):
        super().__init__(file, protocol)
        self.storages = []

    def persistent_id(self, value):
        if not isinstance(value, Storage):
            return None
        self.storages.append(value.array)
        kind = {"float16": "Half", "float32": "Float"}[value.array.dtype.name]
        return "storage", Global(f"torch.{kind}Storage"), str(len(self.storages) - 1), "cpu", value.array.size

    def save(self, value, save_persistent_id=True):
        if isinstance(value, Global):
            self.write(f"c{value.module}\n{value.name}\n".encode())
        elif isinstance(value, Call) and id(value) not in self.memo:
            self.save(value.callee)
            self.save(value.arguments)
            self.write(pickle.REDUCE)
            self.memoize(value)
            if value.state is not None:
                self.save(value.state)
                self.write(pickle.BUILD)
        else:
            super().save(value, save_persistent_id)


def view(storage, offset, sizes, strides):
    return Call("torch._utils._rebuild_tensor_v2", Storage(storage), offset, sizes, strides, False, OrderedDict())


def tensor(values, dtype=np.float16):
    array = np.ascontiguousarray(values, dtype)
    return view(array, 0, array.shape, tuple(stride // array.itemsize for stride in array.strides))


def module(name, children=(), parameters=(), buffers=(), **attributes):
    name = name if "." in name else f"ultralytics.nn.modules.{name}"
    parameters = {
        key: Call("torch._utils._rebuild_parameter", value, False, {}) for key, value in dict(parameters).items()
    }
    return Call(
        name,
        state={"_modules": OrderedDict(children), "_parameters": parameters, "_buffers": dict(buffers), **attributes},
    )


def sequence(*steps):
    return module("torch.nn.Sequential", {str(i): step for i, step in enumerate(steps)})


def transform(name, **attributes):
    return Call(f"torchvision.transforms.transforms.{name}", state=attributes)


def conv2d(weights, bias=None, stride=1, **geometry):
    weights = weights if isinstance(weights, Call) else tensor(weights)
    parameters = {"weight": weights} | ({} if bias is None else {"bias": tensor(bias)})
    usual = {"stride": (stride, stride), "padding": (0, 0), "dilation": (1, 1), "groups": 1, "padding_mode": "zeros"}
    return module("torch.nn.Conv2d", parameters=parameters, **usual | geometry)


def conv(weights, stride=1):
    """Its BatchNorm halves, and its weights are doubled to make up for that."""
    ones = np.ones(len(weights))
    statistics = {"running_mean": tensor(ones), "running_var": tensor(ones * 3)}
    norm = module("torch.nn.BatchNorm2d", (), {"weight": tensor(ones), "bias": tensor(ones / 2)}, statistics, eps=1.0)
    return module(
        "Conv", {"conv": conv2d(np.multiply(weights, 2), stride=stride), "bn": norm, "act": module("torch.nn.ReLU")}
    )


def pointwise(rows, bias=None):
    return conv2d(np.reshape(rows, (len(rows), -1, 1, 1)), bias)


def constant(values, channels=3):
    return pointwise(np.zeros((len(values), channels)), values)


def head(task, channels=3, nms_free=None):
    """A cell is class 0 as far as its first channel is bright, and class 1 by its last. Its box is the cell."""
    brightness = pointwise(np.eye(channels)[[0, -1]] * 8, [-6, -6])
    if task == "classify":
        linear = module("torch.nn.Linear", parameters={"weight": tensor(np.eye(channels)[[0, -1]] * 4)})
        return module("Classify", {"conv": module("torch.nn.Identity"), "linear": linear})
    if task == "semantic":
        return module("SemanticSegment", {"classifier": brightness}, nc=2)
    if task == "depth":
        parts = {"proj": sequence(module("torch.nn.Identity")), "head": pointwise(np.eye(channels)[:1])}
        return module("Depth", parts, buffers={"cal_a": tensor([2]), "cal_b": tensor([0])})

    parts = {"cv2": sequence(constant([0.5] * 4, channels)), "cv3": sequence(brightness)}
    if nms_free is not None:
        parts |= {"one2one_cv2": sequence(constant([nms_free] * 4, channels)), "one2one_cv3": sequence(brightness)}
    extras = {"segment": [1], "pose": [0.25, 0.25, 0], "obb": [0]}
    if task in extras:
        parts["cv4"] = sequence(constant(extras[task], channels))
    if task == "segment":
        same = module("torch.nn.Identity")
        parts["proto"] = module("Proto", {"cv1": same, "upsample": same, "cv2": same, "cv3": constant([1], channels)})
    name = {"detect": "Detect", "segment": "Segment", "pose": "Pose", "obb": "OBB"}[task]
    return module(name, parts, nc=2, reg_max=1, nm=1, kpt_shape=[1, 3], stride=tensor([32]))


def model(task="detect", channels=3, between=(), names=("red", "blue"), **options):
    """Its first layer takes the mean of each cell of 32 x 32 pixels."""
    means = conv(np.eye(channels)[:, :, None, None] * np.ones((32, 32)) / 1024, stride=32)
    layers = [means, *between, head(task, channels, **options)]
    for layer in layers:
        layer.state.setdefault("f", -1)
    attributes = {"names": dict(enumerate(names)), "stride": tensor([32]), "yaml": {"channels": channels}}
    return module("ultralytics.nn.tasks.DetectionModel", {"model": sequence(*layers)}, **attributes)


def save(path, root, protocol=2, compression=zipfile.ZIP_STORED):
    stream = io.BytesIO()
    pickler = Pickler(stream, protocol)
    pickler.dump(root)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("any name/data.pkl", stream.getvalue())
        for key, array in enumerate(pickler.storages):
            archive.writestr(f"any name/data/{key}", array.tobytes())
    return Path(path)


def checkpoint(path="best.pt", task="detect", **options):
    return save(path, {"model": model(task, **options), "ema": None, "train_args": {"imgsz": 128}})


def scene():
    """128 x 128 RGB: a red cell at (32, 0) and a blue one at (64, 96), on black."""
    pixels = np.zeros((128, 128, 3), np.uint8)
    pixels[:32, 32:64, 0] = 255
    pixels[96:, 64:96, 2] = 255
    return pixels


FOUND = [("red", [32, 0, 64, 32]), ("blue", [64, 96, 96, 128])]


def boxes(line):
    """As FOUND: names and whole corners, from the top."""
    rows = [(row["name"], [round(value) for value in row["box"].values()]) for row in line["results"]]
    return sorted(rows, key=lambda row: row[1][1])
