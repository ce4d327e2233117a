"""Writes tiny models of the other families, whose answers can be worked out by hand, without their libraries."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

from support import checkpoints as pt
from support.transformers import layer, save

NAMES = ["red", "blue"]
CELL_MEANS = np.eye(3)[:, :, None, None] * np.ones((32, 32)) / 1024
# Of a cell's colour: the box, objectness, and the two classes. They find `checkpoints.FOUND` in its scene.
OBJECTNESS_WEIGHTS = np.vstack([np.zeros((4, 3)), [16, 0, 16], [16, 0, 0], [0, 0, 16]])
OBJECTNESS_BIASES = [0, 0, 0, 0, -8, -8, -8]


# Checkpoints.


def legacy_yolov5(path="legacy.pt", masks=False):
    weights, biases, parts = OBJECTNESS_WEIGHTS, OBJECTNESS_BIASES, {}
    if masks:
        weights, biases = np.vstack([weights, np.zeros(3)]), [*biases, 1]
        same = pt.module("torch.nn.Identity")
        parts["proto"] = pt.module(
            "models.common.Proto", {"cv1": same, "upsample": same, "cv2": same, "cv3": pt.constant([9])}
        )
    parts["m"] = pt.sequence(pt.pointwise(weights, biases))
    sizes = {"nc": 2, "na": 1, "nm": 1, "stride": pt.tensor([32]), "f": -1}
    head = pt.module(
        f"models.yolo.{'Segment' if masks else 'Detect'}", parts, (), {"anchors": pt.tensor([[[1, 1]]])}, **sizes
    )
    means = pt.conv(CELL_MEANS, stride=32)
    means.callee, means.state["f"] = pt.Global("models.common.Conv"), -1
    model = pt.module("models.yolo.Model", {"model": pt.sequence(means, head)}, names=NAMES, yaml={"ch": 3})
    return pt.save(path, {"model": model, "opt": {"imgsz": 128}})


def world(path="world.pt", names=NAMES):
    """The vectors of its classes are those of pure red and pure blue."""
    model = pt.model(names=names)
    head = model.state["_modules"]["model"].state["_modules"]["1"]
    head.callee = pt.Global("ultralytics.nn.modules.head.WorldDetect")
    comparer = pt.module("ContrastiveHead", parameters={"logit_scale": pt.tensor(np.log([8])), "bias": pt.tensor([-6])})
    head.state["_modules"] |= {
        "cv3": pt.sequence(pt.pointwise(np.eye(3), [-0.4, 0, -0.4])),
        "cv4": pt.sequence(comparer),
    }
    model.state["txt_feats"] = pt.tensor([np.eye(3)[[0, 2]]])
    return pt.save(path, {"model": model, "train_args": {"imgsz": 128}})


def filled(shapes):
    """Layers whose weights are all alike, from the shape of each."""
    return {key: value for name, shape in shapes.items() for key, value in layer(name, np.full(shape, 0.01)).items()}


def dinov2_tensors(prefix="", width=4):
    block, square = f"{prefix}encoder.layer.0", (width, width)
    shapes = {f"{block}.attention.{name}": square for name in ("attention.query", "attention.key", "attention.value")}
    shapes |= {f"{block}.{name}": square for name in ("attention.output.dense", "mlp.fc1", "mlp.fc2")}
    shapes |= dict.fromkeys((f"{block}.norm1", f"{block}.norm2", f"{prefix}layernorm"), (width,))
    tensors = filled(shapes | {f"{prefix}embeddings.patch_embeddings.projection": (width, 3, 4, 4)})
    tensors |= {f"{block}.layer_scale{i}.lambda1": np.ones(width) for i in (1, 2)}
    tensors[f"{prefix}embeddings.cls_token"] = np.resize([1, -1], (1, 1, width))
    return tensors | {f"{prefix}embeddings.position_embeddings": np.zeros((1, 10, width))}


def rf_detr(path="rf.pth", names=NAMES, **arguments):
    """Its one query is in the top left cell of four, 5% of the picture wide. Its slots score 0.5, 0.9, 0.01."""
    width = 64
    unit = "backbone.0.projector.stages.0.0"
    shapes = {f"{unit}.cv1.bn": (2,)}
    shapes |= {f"{unit}.cv1.conv": (2, width, 1, 1), f"{unit}.cv2.conv": (4, 3, 1, 1), f"{unit}.cv2.bn": (4,)}
    shapes |= {
        f"{unit}.m.0.cv{i}.{part}": shape for i in (1, 2) for part, shape in (("conv", (1, 1, 3, 3)), ("bn", (1,)))
    }
    block, square = "transformer.decoder.layers.0", (4, 4)
    norms = [f"{block}.norm{i}" for i in (1, 2, 3)] + ["transformer.decoder.norm", "transformer.enc_output_norm.0"]
    shapes |= dict.fromkeys([*norms, "backbone.0.projector.stages.0.1"], (4,))
    linears = ("self_attn.out_proj", "cross_attn.value_proj", "cross_attn.output_proj", "linear1", "linear2")
    shapes |= {f"{block}.{name}": square for name in linears} | {"transformer.enc_output.0": square}
    shapes |= {f"{block}.cross_attn.sampling_offsets": (2, 4), f"{block}.cross_attn.attention_weights": (1, 4)}
    shapes |= {"transformer.decoder.ref_point_head.layers.0": (4, 8), "query_feat": (1, 4)}
    tensors = filled(shapes) | dinov2_tensors("backbone.0.encoder.encoder.", width)
    tensors |= {f"{block}.self_attn.in_proj_weight": np.ones((12, 4)), f"{block}.self_attn.in_proj_bias": np.ones(12)}
    for name in (
        "bbox_embed.layers.0",
        "transformer.enc_out_bbox_embed.0.layers.0",
        "transformer.enc_out_class_embed.0",
    ):
        tensors |= layer(name, np.zeros(square))
    tensors |= layer("refpoint_embed", np.zeros((1, 4))) | layer(
        "class_embed", np.zeros((3, 4)), np.log([1, 9, 1 / 99])
    )
    settings = {"resolution": 8, "num_windows": 2, "out_feature_indexes": [1], "sa_nheads": 1, "ca_nheads": 1}
    state = {name: pt.tensor(values, np.float32) for name, values in tensors.items()}
    return pt.save(path, {"model": state, "args": settings | {"class_names": names} | arguments})


# Folders.


def dinov2(folder="dinov2"):
    """Its vector is 0.01 times (1, -1, 1, -1), whatever it sees."""
    config = {"model_type": "dinov2", "num_attention_heads": 1}
    return save(folder, config, {"size": {"shortest_edge": 10}, "crop_size": 8}, dinov2_tensors())


def identity_unit(conv, norm):
    statistics = {f"{norm}.running_mean": np.zeros(3), f"{norm}.running_var": np.ones(3) - 1e-5}
    return {f"{conv}.weight": np.eye(3)[:, :, None, None], **layer(norm, np.ones(3)), **statistics}


def d_fine(folder="d_fine"):
    """Its one query keeps the box of a cell, 5% of the picture wide, and scores 0.9 as blue."""
    backbone, encoder, decoder = "model.backbone.model", "model.encoder.encoder.0.layers.0", "model.decoder.layers.0"
    block = f"{backbone}.encoder.stages.0.blocks.0"
    shapes = {f"{backbone}.embedder.stem{name}": (4, 4, 2, 2) for name in ("2a", "2b")}
    shapes |= {f"{backbone}.embedder.stem1": (4, 3, 3, 3), f"{backbone}.embedder.stem3": (4, 8, 3, 3)}
    shapes |= dict.fromkeys([f"{backbone}.embedder.stem4", f"{block}.layers.0", f"{block}.aggregation.1"], (4, 4, 1, 1))
    tensors = {}
    for name, shape in (shapes | {f"{block}.aggregation.0": (4, 8, 1, 1)}).items():
        tensors |= filled({f"{name}.convolution": shape, f"{name}.normalization": (4,)})
        tensors |= {f"{name}.normalization.running_{statistic}": np.ones(4) for statistic in ("mean", "var")}
    linears = [f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")] + ["fc1", "fc2"]
    shapes = {f"{side}.{name}": (4, 4) for side in (encoder, decoder) for name in linears}
    shapes |= {f"{side}.{name}_layer_norm": (4,) for side in (encoder, decoder) for name in ("self_attn", "final")}
    shapes |= {f"{decoder}.gateway.gate": (8, 8), f"{decoder}.gateway.norm": (4,), "model.enc_score_head": (2, 4)}
    shapes |= {f"{decoder}.encoder_attn.sampling_offsets": (2, 4), f"{decoder}.encoder_attn.attention_weights": (1, 4)}
    shapes |= {
        "model.enc_output.0": (4, 4),
        "model.enc_output.1": (4,),
        "model.decoder.query_pos_head.layers.0": (4, 4),
    }
    tensors |= filled(shapes) | layer("model.decoder.class_embed.0", np.zeros((2, 4)), np.log([0.1, 9]))
    heads = {"enc_bbox_head": (4, 4), "decoder.pre_bbox_head": (4, 4), "decoder.bbox_embed.0": (20, 4)}
    for name, shape in (heads | {"decoder.lqe_layers.0.reg_conf": (1, 20)}).items():
        tensors |= layer(f"model.{name}.layers.0", np.zeros(shape))
    config = {
        "model_type": "d_fine",
        "backbone_config": {"model_type": "hgnet_v2", "out_indices": [1]},
        "max_num_bins": 4,
    }
    config |= {"d_model": 4, "encoder_hidden_dim": 4, "encode_proj_layers": [0], "num_queries": 1}
    counts = [
        "num_feature_levels",
        "decoder_layers",
        "decoder_n_points",
        "encoder_attention_heads",
        "decoder_attention_heads",
    ]
    tensors |= {"model.decoder.up": [0.5], "model.decoder.reg_scale": [4]}
    return save(folder, config | dict.fromkeys(counts, 1), {"size": {"height": 32, "width": 32}}, tensors)


def timm_resnet(folder="timm", has_classifier=True, extra=(), **config):
    """Each of its four blocks doubles the colour, so its vector is 16 times that. The logits are its red and blue."""
    tensors = identity_unit("conv1", "bn1") | dict(extra)
    for block in (f"layer{stage}.0" for stage in (1, 2, 3, 4)):
        tensors |= identity_unit(f"{block}.conv1", f"{block}.bn1") | identity_unit(f"{block}.conv2", f"{block}.bn2")
        tensors |= identity_unit(f"{block}.downsample.0", f"{block}.downsample.1")
    if has_classifier:
        tensors |= layer("fc", np.eye(3)[[0, 2]] / 16)
    recipe = {"input_size": [3, 32, 32], "crop_pct": 0.5, "mean": [0] * 3, "std": [1] * 3}
    folder = save(
        folder, {"architecture": "resnet10", "label_names": NAMES, "pretrained_cfg": recipe} | config, {}, tensors
    )
    (folder / "preprocessor_config.json").unlink()
    return folder


# Exports.


def graph(path, text, opset=13, metadata=(), **constants):
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> {text}')
    for name, values in constants.items():
        array = np.asarray(values)
        model.graph.initializer.append(
            numpy_helper.from_array(array.astype(np.float32) if array.dtype == float else array, name)
        )
    helper.set_model_props(model, dict(metadata))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
    return Path(path)


def yolox(path="yolox.onnx", decodes=False):
    """Takes BGR in 0..255. Its second level finds nothing."""
    weights = (OBJECTNESS_WEIGHTS[:, ::-1] / 255)[:, :, None, None]
    level = """
        box{0} = Conv(map{0}, box_weights, box_biases)
        object{0} = Conv(map{0}, object_weights, object_biases)
        classes{0} = Conv(map{0}, class_weights, class_biases)
        chance{0} = Sigmoid(object{0})
        chances{0} = Sigmoid(classes{0})
        joined{0} = Concat<axis = 1>(box{0}, chance{0}, chances{0})
        flat{0} = Reshape(joined{0}, flat)"""
    text = f"""yolox (float[1, 3, 128, 128] images) => (float[1, 20, 7] output) {{
        map0 = Conv<strides = [32, 32]>(images, means)
        map1 = AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(map0)
        {level.format(0)} {level.format(1)}
        columns = Concat<axis = 2>(flat0, flat1)
        rows = Transpose<perm = [0, 2, 1]>(columns)
        output = {"Exp" if decodes else "Identity"}(rows)
    }}"""
    parts = {"box": slice(0, 4), "object": slice(4, 5), "class": slice(5, 7)}
    biases = np.array([0.5, 0.5, 0, 0, -8, -8, -8])
    constants = {f"{name}_weights": weights[rows] for name, rows in parts.items()}
    constants |= {f"{name}_biases": biases[rows] for name, rows in parts.items()}
    return graph(path, text, 11, means=CELL_MEANS, flat=[1, 7, -1], **constants)


def yolov7(path="yolov7.onnx", last_columns="label_column, score_column"):
    """With its NMS, for two pictures: a box of class 1 in the first, and one of class 0 in the second."""
    text = f"""yolov7 (float[2, 3, 64, 64] images) => (float[found, 7] output) {{
        mean = ReduceMean<keepdims = 0>(images)
        zero = Sub(mean, mean)
        moved = Add(boxes, zero)
        chosen = NonMaxSuppression(moved, scores, most)
        pictures = Gather<axis = 1>(chosen, first)
        labels = ArgMax<axis = 1>(chances)
        label = Gather(labels, pictures)
        label_column = Cast<to = 1>(label)
        picture_column = Gather(numbers, pictures)
        box_columns = Gather(corners, pictures)
        score_column = Gather(best, pictures)
        output = Concat<axis = 1>(picture_column, box_columns, {last_columns})
    }}"""
    constants = {"numbers": [[0.0], [1]], "corners": [[8.0, 24, 16, 40], [32, 16, 64, 48]], "best": [[0.75], [0.5]]}
    constants |= {"chances": [[0, 0.75], [0.5, 0]], "boxes": np.ones((2, 1, 4)), "scores": np.ones((2, 1, 1))}
    return graph(path, text, 12, most=[1], first=0, **constants)


# Each of these has two queries. The first is in the middle, half as wide and high, and its logit for class 1 is the
# mean of the input's red. The second scores next to nothing.
QUERIES = """
    red = Gather<axis = 1>({0}, first)
    mean = ReduceMean<axes = [1, 2]>(red)
    raised = Mul(mean, mask)
    {1} = Add(raised, floor)
    zero = Sub(mean, mean)
    {2} = Add(zero, places)"""
QUERY_CONSTANTS = {
    "first": 0,
    "mask": [[[0.0, 1, 0], [0, 0, 0]]],
    "floor": [[[-9.0, 0, -9], [-9, -9, -9]]],
    "places": [[[0.5, 0.5, 0.5, 0.5], [0.1, 0.1, 0.1, 0.1]]],
}


def rf_detr_export(path="rf.onnx", masks=False, **description):
    """The first query's mask is the left half of the picture."""
    text = f"""rf (float[1, 3, 8, 8] input)
        => (float[1, 2, 4] dets, float[1, 2, 3] labels {", float[1, 2, 2, 2] masks" if masks else ""}) {{
        {QUERIES.format("input", "labels", "dets")}
        masks = Add(zero, halves)
    }}"""
    metadata = {"rfdetr_inference": json.dumps(description)} if description else {}
    return graph(path, text, 17, metadata, halves=[[[[1.0, -1]] * 2, [[-1, 1]] * 2]], **QUERY_CONSTANTS)


def transformers_export(path="model.onnx", more=""):
    text = f"""hf (float[1, 3, 32, 32] pixel_values) => (float[1, 2, 3] logits, float[1, 2, 4] pred_boxes) {{
        {QUERIES.format("pixel_values", "logits", "pred_boxes")} {more}
    }}"""
    return graph(path, text, **QUERY_CONSTANTS)


def rt_detr_export(path="rt.onnx", patch=1):
    """A `patch` of 16 is what a vision transformer starts with."""
    text = f"""rt (float[N, 3, 32, 32] images, int64[N, 2] orig_target_sizes)
        => (int64[N, 1] labels, float[N, 1, 4] boxes, float[N, 1] scores) {{
        seen = Conv<strides = [{patch}, {patch}]>(images, same)
        {QUERIES.format("seen", "logits", "unused")}
        chances = Sigmoid(logits)
        flat = Flatten(chances)
        scores, labels = TopK(flat, one)
        sides = Cast<to = 1>(orig_target_sizes)
        both = Concat<axis = 1>(sides, sides)
        scales = Unsqueeze(both, one)
        boxes = Mul(scales, corners)
    }}"""
    corners = [[[0.25, 0.25, 0.75, 0.75]]]
    return graph(path, text, 16, same=np.eye(3)[:, :, None, None], one=[1], corners=corners, **QUERY_CONSTANTS)
