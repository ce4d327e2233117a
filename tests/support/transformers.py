"""Writes tiny Transformers models whose answers can be worked out by hand, without that library."""

import json
import math
import struct
from pathlib import Path

import numpy as np

LABELS = {"0": "red", "1": "blue"}


def save(folder, config, processor, tensors, zeros=()):
    """`zeros` are the names and shapes of further tensors, which take no room on the disk."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        array = np.asarray(values, np.float32)
        header[name] = {"dtype": "F32", "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    end = len(data)
    for name, shape in zeros:
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [end, end := end + 4 * math.prod(shape)]}
    text = json.dumps(header).encode()
    with (folder / "model.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text + data)
        file.truncate(8 + len(text) + end)
    (folder / "config.json").write_text(json.dumps({"id2label": LABELS, **config}))
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return folder


def layer(name, weights, bias=None):
    return {f"{name}.weight": weights, f"{name}.bias": np.zeros(len(weights)) if bias is None else bias}


def unit(name):
    """A convolution and a BatchNorm that change nothing."""
    statistics = {f"{name}.normalization.running_mean": np.zeros(3), f"{name}.normalization.running_var": np.ones(3)}
    return {
        f"{name}.convolution.weight": np.eye(3)[:, :, None, None],
        **layer(f"{name}.normalization", np.ones(3)),
        **statistics,
    }


def backbone(name):
    block = f"{name}.encoder.stages.0.layers.0.layer"
    return unit(f"{name}.embedder.embedder") | unit(f"{block}.0") | unit(f"{block}.1")


def resnet(folder):
    """The logits are twice the normalised red and blue, where those are positive."""
    processor = {"size": 32, "crop_pct": 0.5, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    return save(
        folder, {"model_type": "resnet"}, processor, backbone("resnet") | layer("classifier.1", np.eye(3)[[0, 2]])
    )


def attention(name, parts, width, values):
    """Each token gets the mean of all."""
    zeros = np.zeros((width, width))
    weights = [zeros, zeros, values, np.eye(width)]
    return {
        key: value
        for part, matrix in zip(parts, weights, strict=True)
        for key, value in layer(f"{name}.{part}", matrix).items()
    }


def vit(folder):
    """Says red for a red picture, and blue for a blue one."""
    block = "vit.encoder.layer.0"
    parts = ["attention.query", "attention.key", "attention.value", "output.dense"]
    tensors = {
        "vit.embeddings.cls_token": np.zeros((1, 1, 3)),
        "vit.embeddings.position_embeddings": np.zeros((1, 5, 3)),
    }
    tensors |= layer("vit.embeddings.patch_embeddings.projection", np.eye(3)[:, :, None, None] * np.ones((4, 4)))
    tensors |= attention(f"{block}.attention", parts, 3, np.eye(3)) | layer("classifier", np.eye(3)[[0, 2]])
    for name in ("intermediate.dense", "output.dense"):
        tensors |= layer(f"{block}.{name}", np.zeros((3, 3)))
    for name in (f"{block}.layernorm_before", f"{block}.layernorm_after", "vit.layernorm"):
        tensors |= layer(name, np.ones(3))
    config = {"model_type": "vit", "hidden_size": 3, "num_hidden_layers": 1, "num_attention_heads": 1, "patch_size": 4}
    return save(folder, config, {"size": 8}, tensors)


def detr(folder):
    """Finds one blue thing in the middle of any picture, half as wide and high, with a score of 0.5."""
    tensors = backbone("model.backbone.conv_encoder.model") | layer("model.input_projection", np.ones((4, 3, 1, 1)))
    tensors |= {"model.query_position_embeddings.weight": np.ones((1, 4))} | layer(
        "model.decoder.layernorm", np.ones(4)
    )
    for side, names in {"encoder": ["self_attn"], "decoder": ["self_attn", "encoder_attn"]}.items():
        block = f"model.{side}.layers.0"
        for name in names:
            tensors |= attention(f"{block}.{name}", ["q_proj", "k_proj", "v_proj", "out_proj"], 4, np.eye(4))
            tensors |= layer(f"{block}.{name}_layer_norm", np.ones(4))
        tensors |= layer(f"{block}.fc1", np.eye(4)) | layer(f"{block}.fc2", np.eye(4))
        tensors |= layer(f"{block}.final_layer_norm", np.ones(4))
    for i in range(3):
        tensors |= layer(f"bbox_predictor.layers.{i}", np.zeros((4, 4)))
    tensors |= layer("class_labels_classifier", np.zeros((3, 4)), np.log([1, 2, 1]))
    config = {"model_type": "detr", "backbone_config": {"model_type": "resnet"}, "d_model": 4}
    config |= {f"{side}_{key}": 1 for side in ("encoder", "decoder") for key in ("layers", "attention_heads")}
    return save(folder, config, {"size": {"shortest_edge": 30, "longest_edge": 50}}, tensors)
