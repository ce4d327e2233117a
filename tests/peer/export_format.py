"""Exports a checkpoint with Ultralytics into the working folder. Usage: export_format.py CHECKPOINT KEYS_AS_JSON.

The file `exported` then holds the result's path.
"""

import json
import shutil
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from ultralytics import YOLO

if __name__ == "__main__":
    sys.modules["MNN.tools.utils.log"] = mock.MagicMock()  # It would install a package and report to its makers.
    # Sony's converter, for which it would install Java, only makes the camera's file from the ONNX one.
    mock.patch.multiple("ultralytics.utils.export.imx", subprocess=mock.DEFAULT, which=mock.DEFAULT).start()
    sys.modules["ultralytics.utils.export.imx"].subprocess.run.return_value.stdout = b"openjdk 17"
    # onnx2tf would download this, to try its result.
    np.save("calibration_image_sample_data_20x128x128x3_float32.npy", np.zeros((20, 128, 128, 3), np.float32))
    model = YOLO(shutil.copyfile(sys.argv[1], "best.pt"))
    Path("exported").write_text(str(model.export(device="cpu", **json.loads(sys.argv[2]))))
