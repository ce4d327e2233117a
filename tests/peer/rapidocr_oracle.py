"""rapidocr_oracle.py PICTURE...: prints RapidOCR's files under Tercel's keys, and the lines that it reads."""

import json
import sys
from pathlib import Path

import rapidocr

folder = Path(rapidocr.__file__).parent / "models"
models = {
    key: str(next(folder.glob(f"*_{part}_*.onnx")))
    for key, part in (("model", "det"), ("orientation", "cls"), ("recognizer", "rec"))
}
engine = rapidocr.RapidOCR(params={"Global.log_level": "error"})
pages = []
for path in sys.argv[1:]:
    page = engine(path)
    pages.append(
        [{"box": box.tolist(), "text": text} for box, text in zip(page.boxes, page.txts, strict=True)]
        if page.txts
        else []
    )
print(json.dumps({"models": models, "pages": pages}))
