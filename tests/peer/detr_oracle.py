"""Transformers' RT-DETR, D-FINE, DEIMv2, RF-DETR and DINOv2 as an oracle, as references.py describes.

Beside some models it makes two ONNX exports: Transformers' own form, and that of the original repositories.
"""

import references
import torch
import transformers as hf
from PIL import Image
from safetensors.torch import load_file
from torchvision.transforms.functional import to_tensor

SIDE = 192
SMALL = {
    "d_model": 32,
    "encoder_hidden_dim": 32,
    "decoder_in_channels": [32] * 3,
    "decoder_layers": 3,
    "num_queries": 20,
}
SMALL |= {"encoder_ffn_dim": 24, "decoder_ffn_dim": 24, "encoder_attention_heads": 2, "decoder_attention_heads": 4}
SMALL |= {"num_labels": 3, "encoder_in_channels": [24, 32, 40], "freeze_backbone_batch_norms": False}


def predict_as_originals(name, files):
    import onnxruntime  # Only after torch, which needs a newer C++ library than this one loads.

    session = onnxruntime.InferenceSession(name)
    for file in files:
        picture = Image.open(file).convert("RGB")
        batch = to_tensor(picture.resize((SIDE, SIDE), Image.BILINEAR))[None].numpy()
        labels, boxes, scores = (
            each[0] for each in session.run(None, {"images": batch, "orig_target_sizes": [picture.size]})
        )
        yield references.detections(*(each[scores > 0.25] for each in (labels, scores, boxes)))


def predict(name, files):
    if name.endswith(".onnx"):
        yield from predict_as_originals(name, files)
        return
    processor = hf.AutoImageProcessor.from_pretrained(name)
    config = hf.AutoConfig.from_pretrained(name)
    model = getattr(hf, config.architectures[0]).from_pretrained(name)
    if getattr(config, "share_bbox_head", False):  # Transformers 5.27 does not load the shared head that it has saved.
        model.load_state_dict(load_file(f"{name}/model.safetensors"), strict=False)
    for file in files:
        picture = Image.open(file).convert("RGB")
        outputs = model(**processor(picture, return_tensors="pt"))
        if "pred_boxes" in outputs:
            found = processor.post_process_object_detection(outputs, 0.25, [picture.size[::-1]])[0]
            yield references.detections(found["labels"], found["scores"], found["boxes"])
        elif "logits" in outputs:
            yield references.best_classes(outputs.logits[0])
        else:
            yield [{"embedding": outputs.pooler_output[0].numpy()}]


def resnet(kind):
    sizes = {"embedding_size": 16, "hidden_sizes": [16, 24, 32, 40], "depths": [1, 2, 1, 1], "out_indices": [2, 3, 4]}
    return hf.RTDetrResNetConfig(layer_type=kind, **sizes)


def hgnet(stages=(2, 3, 4), **more):
    widths = {"stem_channels": [3, 8, 8], "stage_in_channels": [8, 16, 24, 32], "stage_mid_channels": [8] * 4}
    widths |= {"stage_out_channels": [16, 24, 32, 40], "hidden_sizes": [16, 24, 32, 40]}
    return hf.HGNetV2Config(stage_numb_of_layers=[2] * 4, out_indices=list(stages), **widths, **more)


def detectors():
    yield "rt_detr", hf.RTDetrConfig(backbone_config=resnet("basic"), **SMALL, hidden_expansion=0.5)
    yield "rt_detr_v2", hf.RTDetrV2Config(backbone_config=resnet("bottleneck"), **SMALL, normalize_before=True)
    affine = hgnet(use_learnable_affine_block=True)
    yield "d_fine", hf.DFineConfig(backbone_config=affine, **SMALL, decoder_n_points=[3, 6, 3])
    yield "deim", hf.Deimv2Config(backbone_config=hgnet(), **SMALL)
    lite = {
        "encoder_type": "lite",
        "encoder_in_channels": [32],
        "decoder_in_channels": [32] * 2,
        "feat_strides": [16, 32],
    }
    lite |= {"num_feature_levels": 2, "use_gateway": False, "share_bbox_head": True, "encoder_has_trailing_conv": False}
    yield "deim_lite", hf.Deimv2Config(backbone_config=hgnet([3]), **SMALL | lite)
    vit = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 24, "num_hidden_layers": 3}
    dinov3 = hf.DINOv3ViTConfig(**vit, num_register_tokens=2, out_indices=[1, 2, 3])
    yield "deim_vit", hf.Deimv2Config(backbone_config=dinov3, **SMALL | {"encoder_in_channels": [32] * 3})


def small_models():
    size = {"height": SIDE, "width": SIDE}
    for name, config in detectors():
        yield name, hf.AutoModelForObjectDetection.from_config(config), hf.RTDetrImageProcessor(size=size)
    vit = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 3, "patch_size": 16, "image_size": 112}
    backbone = hf.RfDetrDinov2Config(**vit, num_windows=2, out_indices=[1, 3])
    config = hf.RfDetrConfig(backbone_config=backbone, d_model=64, num_queries=20, group_detr=2, num_labels=3)
    yield "rf_detr", hf.RfDetrForObjectDetection(config), hf.RfDetrImageProcessor(size=size)
    cropped = hf.BitImageProcessor(size={"shortest_edge": 90}, crop_size={"height": 80, "width": 80})
    yield "dinov2", hf.Dinov2ForImageClassification(hf.Dinov2Config(**vit, use_swiglu_ffn=True, num_labels=7)), cropped
    yield "registers", hf.Dinov2WithRegistersModel(hf.Dinov2WithRegistersConfig(**vit)), cropped


class AsTransformersExports(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, pictures):
        outputs = self.model(pictures)
        return outputs.logits, outputs.pred_boxes


class AsOriginalsExport(AsTransformersExports):
    def forward(self, pictures, sizes):
        logits, boxes = super().forward(pictures)
        scores, pairs = logits.sigmoid().flatten(1).topk(logits.shape[1])
        queries = pairs // logits.shape[2]
        corners = torch.cat([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., :2] + boxes[..., 2:] / 2], 2)
        corners = corners * sizes.repeat(1, 2)[:, None]
        return pairs - queries * logits.shape[2], corners.gather(1, queries[..., None].repeat(1, 1, 4)), scores


def export(model, folder):
    (folder / "onnx").mkdir()
    pictures, sizes = references.photos(SIDE)[:1], torch.tensor([[SIDE, SIDE]])
    names = {"input_names": ["pixel_values"], "output_names": ["logits", "pred_boxes"]}
    torch.onnx.export(
        AsTransformersExports(model).eval(), (pictures,), folder / "onnx/model.onnx", dynamo=False, **names
    )
    names = {"input_names": ["images", "orig_target_sizes"], "output_names": ["labels", "boxes", "scores"]}
    wrapped = AsOriginalsExport(model).eval()
    torch.onnx.export(wrapped, (pictures, sizes), f"{folder}.onnx", dynamo=False, opset_version=16, **names)


def make(folder):
    for name, model, processor in small_models():
        references.randomise(model, gain=0.8, keep=("points_scale", "reg_scale", ".up"))
        references.settle(model, references.photos(SIDE))
        model.save_pretrained(folder / name)
        processor.save_pretrained(folder / name)
        if name in ("rt_detr_v2", "d_fine", "deim_vit"):
            export(model, folder / name)


if __name__ == "__main__":
    references.main(make, predict)
