"""Scores predictions with COCO's own tools."""

from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from support.programs import predict


def coco_map(photos, **keys):
    """Box mAP50-95 on a folder of COCO's photos."""
    truth = COCO(photos.parent / "annotations/instances_val2017.json")
    categories = sorted(truth.getCatIds())
    found = []
    for line in predict(source=photos, **keys):
        for row in line["results"]:
            x1, y1, x2, y2 = row["box"].values()
            place = {"image_id": int(Path(line["path"]).stem), "bbox": [x1, y1, x2 - x1, y2 - y1]}
            found.append(place | {"category_id": categories[row["class"]], "score": row["confidence"]})
    scoring = COCOeval(truth, truth.loadRes(found), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    return scoring.stats[0]
