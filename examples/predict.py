"""Prints what a model finds in a picture, folder or video, and saves the first result as found.jpg.

Usage: python predict.py best.pt photos/
"""

import sys

from tercel import YOLO

model = YOLO(sys.argv[1])
for number, result in enumerate(model(sys.argv[2], conf=0.4, stream=True, verbose=False)):
    print(result.path)
    for box in result.boxes or ():
        print(f"  {model.names[int(box.cls)]} {float(box.conf):g} at", *(f"{side:g}" for side in box.xyxy[0].tolist()))
    if number == 0:
        result.save("found.jpg")
