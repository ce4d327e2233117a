"""Predicts a folder of pictures on a Ray cluster, or without one on this machine, and writes Parquet.

Usage: python ray_to_parquet.py best.pt photos/ results/
"""

import sys

import pyarrow.parquet

import tercel.ray

model, photos, output = sys.argv[1:]
tercel.ray.predict(model, photos, output, conf=0.4)
rows = pyarrow.parquet.read_table(output)
print(f"{rows.num_rows} rows, {rows.num_rows - rows['error'].null_count} with an error")
