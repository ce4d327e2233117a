"""rapidocr_oracle.py PICTURE...: writes RapidOCR's files and the lines that it reads to the file "answer"."""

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
Path("answer").write_text(json.dumps({"models": models, "pages": pages}))
