"""Runs only a detector's network, with the letterbox and the way back done here, and prints the best box.

Usage: python own_postprocessing.py best.pt photo.jpg
It also needs Pillow: pip install pillow
"""

import sys

import numpy as np
from PIL import Image

from tercel import AutoBackend
from tercel.geometry import ImageInfo

network = AutoBackend(sys.argv[1], verbose=False)
picture = Image.open(sys.argv[2]).convert("RGB")
side = max(network.imgsz)

scaled = ImageInfo((picture.height, picture.width)).resize(max_size=side)
height, width = scaled.img_shape
geometry = scaled.pad((0, 0, side - width, side - height))
planes = np.zeros((1, 3, side, side), np.float32)
planes[0, :, :height, :width] = np.asarray(picture.resize((width, height))).transpose(2, 0, 1) / 255

output = network(planes)[0].numpy()  # A column for each anchor: centre, size, and a score for each class.
label, anchor = np.unravel_index(output[4:].argmax(), output[4:].shape)
centre, size = output[:2, anchor], output[2:4, anchor]
print(network.names[int(label)], *geometry.to_original([*(centre - size / 2), *(centre + size / 2)]).round())
