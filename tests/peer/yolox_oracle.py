"""rtmlib's YOLOX as an oracle, as references.py describes."""

import cv2
import onnx
import references
from rtmlib.tools.object_detection import yolox


def predict(name, files):
    size = [axis.dim_value for axis in onnx.load(name).graph.input[0].type.tensor_type.shape.dim[2:]]
    model = yolox.YOLOX(name, size, score_thr=0.25)
    suppress, kept = yolox.multiclass_nms, []

    def keeping_scores(*arguments, **keys):
        rows, indices = suppress(*arguments, **keys)
        kept.append(rows)
        return rows, indices

    yolox.multiclass_nms = keeping_scores
    for picture in map(cv2.imread, files):
        model(picture)
        rows = kept.pop()
        sides = picture.shape[1::-1] * 2
        yield [] if rows is None else references.detections(rows[:, 5], rows[:, 4], rows[:, :4].clip(0, sides))


if __name__ == "__main__":
    references.main(None, predict)
