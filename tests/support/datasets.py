"""Datasets in Ultralytics' layout, and `tercel val` on them."""

import json
import shutil
from pathlib import Path

from PIL import Image

from support import checkpoints
from support.programs import tercel

# What the tiny checkpoints find in their scene.
RED, BLUE = "0 0.375 0.125 0.25 0.25", "1 0.625 0.875 0.25 0.25"
NAMES = "names: [red, blue]\n"


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Image.Image):
        content.save(path)
    else:
        Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(path)


def scenes(*labels, yaml="val: images\n" + NAMES, folder="set"):
    """A scene for each text of labels, or for None with no file. Returns the YAML."""
    for number, text in enumerate(labels):
        write(f"{folder}/images/{number}.png", Image.fromarray(checkpoints.scene()))
        if text is not None:
            write(f"{folder}/labels/{number}.txt", text)
    return write("set/data.yaml", yaml)


def val(model, data, **keys):
    """metrics.json, with the console's `stdout` and `stderr`."""
    run = tercel("val", model=model, data=data, **{"save_dir": "out", "plots": False, **keys})
    return json.loads(Path("out/metrics.json").read_text()) | {"stdout": run.stdout, "stderr": run.stderr}


def writable_copy(data, name):
    """Of one of the shared datasets, since Ultralytics writes into them. Returns its YAML."""
    folder = Path(shutil.copytree(data / "photos" / name, name, copy_function=shutil.copyfile)).resolve()
    for path in (folder, *folder.rglob("*/")):
        path.chmod(0o755)
    return next(folder.glob("*.yaml"))
