"""paddle_programs.py pir|legacy FOLDER: saves each case of paddle_cases.py as a model, with Paddle's results.

A case's folder has model.json or model.pdmodel, input_<run>_<name>.npy and output_<run>_<position>.npy.
"""

import os
import sys
import zlib
from pathlib import Path

import numpy as np

FORM, FOLDER = sys.argv[1], Path(sys.argv[2])
if FORM == "legacy":  # Paddle 3 can no longer build most of those.
    sys.path.insert(0, f"{sys.prefix}/legacy")
os.environ.update(FLAGS_use_mkldnn="0")

import paddle  # noqa: E402
import paddle_cases  # noqa: E402
import paddle_models  # noqa: E402


def save(folder, build, inputs, is_dynamic):
    """`inputs` are arrays by name. A dynamic program leaves open their first axis, and the last two of four or more."""
    main, startup = paddle.static.Program(), paddle.static.Program()
    with paddle.static.program_guard(main, startup), paddle.utils.unique_name.guard():
        feeds = []
        for name, array in inputs.items():
            is_open = [is_dynamic and (axis == 0 or array.ndim >= 4 and axis >= 2) for axis in range(array.ndim)]
            shape = [-1 if opened else size for opened, size in zip(is_open, array.shape, strict=True)]
            feeds.append(paddle.static.data(name, shape, array.dtype.name))
        outputs = build(*feeds)
        outputs = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
    executor = paddle.static.Executor(paddle.CPUPlace())
    with paddle.static.scope_guard(paddle.static.Scope()):
        executor.run(startup)
        paddle.static.save_inference_model(str(folder / "model"), feeds, outputs, executor, program=main)
        # Saving can change a program, so the truth is what the file gives.
        program, names, fetches = paddle.static.load_inference_model(str(folder / "model"), executor)
        results = executor.run(program, feed={name: inputs[name].copy() for name in names}, fetch_list=fetches)
    for name in names:
        np.save(folder / f"input_0_{name}.npy", inputs[name])
    for position, result in enumerate(results):
        np.save(folder / f"output_0_{position}.npy", result)


paddle.enable_static()
for name, case in (paddle_cases.all_cases() | paddle_models.MODELS).items():
    for is_dynamic in case.shapes[FORM]:
        seed = zlib.crc32(name.encode())
        paddle.seed(seed)
        print(name, flush=True)
        save(
            FOLDER / f"{name}{'_dynamic' * is_dynamic}",
            case.build,
            case.inputs(np.random.default_rng(seed)),
            is_dynamic,
        )
