"""The other families' own code, for families.py.

`yolov5 MODEL` and `timm MODEL` answer each line "files LIST" with the milliseconds from a file to its result.
`make PATH` writes a model of a released size with random weights.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from PIL import Image

Predictor = Callable[[str], object]


def yolov5_predictor(name: str) -> Predictor:
    import yolov5  # noqa: PLC0415
    from yolov5.models.common import AutoShape  # noqa: PLC0415

    sys.path.append(str(Path(yolov5.__file__).parent))  # Checkpoints name its modules from inside the repository.
    model: Predictor = AutoShape(torch.load(name, weights_only=False)["model"].float().fuse().eval())
    return model


def timm_predictor(name: str) -> Predictor:
    import timm  # noqa: PLC0415

    model = timm.create_model(name.replace("hf://", "hf-hub:"), pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return lambda file: model(transform(Image.open(file).convert("RGB"))[None]).softmax(1).topk(5)


def make_rf_detr(path: Path) -> None:
    import rfdetr  # noqa: PLC0415

    model = (rfdetr.RFDETRSegNano if "masks" in path.name else rfdetr.RFDETRNano)(pretrain_weights=None)
    if path.suffix == ".onnx":
        shutil.move(model.export(verbose=False), path)
    else:
        torch.save({"model": model.model.model.state_dict()}, path)


def make_world(path: Path) -> None:
    from ultralytics.nn.tasks import WorldModel  # noqa: PLC0415

    model = WorldModel("yolov8s-worldv2.yaml")
    model.names = [f"thing {label}" for label in range(80)]
    torch.save({"model": model}, path)


def make_rt_detr(path: Path) -> None:
    import transformers as hf  # noqa: PLC0415

    shared = {"decoder_layers": 3, "hidden_expansion": 0.5, "num_labels": 80}
    if path.name == "rt_detr":
        widths = [64, 128, 256, 512]
        backbone = hf.RTDetrResNetConfig(layer_type="basic", depths=[2] * 4, hidden_sizes=widths, out_indices=[2, 3, 4])
        config = hf.RTDetrV2Config(backbone_config=backbone, encoder_in_channels=widths[1:], **shared)
    else:
        widths = [64, 256, 512, 1024]
        sizes = {"stem_channels": [3, 16, 16], "stage_in_channels": [16, *widths[:3]], "stage_out_channels": widths}
        sizes |= {"stage_mid_channels": [16, 32, 64, 128], "stage_num_blocks": [1, 1, 2, 1], "hidden_sizes": widths}
        backbone = hf.HGNetV2Config(
            stage_numb_of_layers=[3] * 4, use_learnable_affine_block=True, out_indices=[2, 3, 4], **sizes
        )
        config = hf.DFineConfig(backbone_config=backbone, encoder_in_channels=widths[1:], depth_mult=0.34, **shared)
    hf.AutoModelForObjectDetection.from_config(config).save_pretrained(path)
    hf.RTDetrImageProcessor().save_pretrained(path)


def main(job: str, name: str) -> None:
    if job == "make":
        makers = {".pth": make_rf_detr, ".onnx": make_rf_detr, ".pt": make_world, "": make_rt_detr}
        makers[Path(name).suffix](Path(name))
        return
    predict = {"yolov5": yolov5_predictor, "timm": timm_predictor}[job](name)
    for line in sys.stdin:
        files = Path(line.split(maxsplit=1)[1].strip()).read_text().splitlines()
        start = time.perf_counter()
        with torch.inference_mode():
            for file in files:
                predict(file)
        print(json.dumps({"total": 1000 * (time.perf_counter() - start) / len(files)}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
