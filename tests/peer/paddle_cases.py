"""A small program for every converter, and seeded random settings of pooling and creation."""

import functools

import numpy as np
import paddle
from paddle import nn
from paddle.nn import functional as F
from paddle.vision import ops


class Case:
    """Each input is an array, a shape for normal floats, or a function of the random generator."""

    def __init__(self, build, *inputs, dynamic=True, legacy=True, names="xyzw"):
        self.build, self._inputs, self._names = build, inputs or [(2, 4, 5, 6)], names
        both = [False, True][: 1 + dynamic]
        self.shapes = {"pir": both, "legacy": both[-1:] * legacy}

    def inputs(self, random):
        def make(given):
            if isinstance(given, tuple):
                return (2 * random.standard_normal(given)).astype(np.float32)
            return given(random) if callable(given) else given

        return dict(zip(self._names, map(make, self._inputs), strict=False))


def integers(shape, low, high, dtype="int64"):
    return lambda random: random.integers(low, high, shape).astype(dtype)


def uniform(shape, low, high):
    return lambda random: random.uniform(low, high, shape).astype(np.float32)


uniform_start = nn.initializer.Uniform(-1.0, 1.0)


def weights(*shape, low=-1.0):
    return paddle.static.create_parameter(shape, "float32", default_initializer=nn.initializer.Uniform(low, 1.0))


def each(owner, names, *extra):
    return lambda *inputs: [getattr(owner, name)(*inputs, *extra) for name in names.split()]


def boxes(count, *batch):
    def make(random):
        corner = random.uniform(0, 20, (*batch, count, 2))
        return np.concatenate([corner, corner + random.uniform(2, 15, corner.shape)], -1).astype(np.float32)

    return make


def nms(boxes, scores, **settings):
    settings = {"score_threshold": 0.3, "nms_top_k": 20, "keep_top_k": 12, "nms_threshold": 0.4, "normalized": True,
                "nms_eta": 1.0, "background_label": -1} | settings  # fmt: skip
    if paddle.framework.in_pir_mode():
        return paddle._C_ops.multiclass_nms3(boxes, scores, None, *settings.values())
    helper = paddle.base.layer_helper.LayerHelper("multiclass_nms3")
    results = [helper.create_variable_for_type_inference(dtype) for dtype in ("float32", "int32", "int32")]
    outputs = dict(zip(("Out", "Index", "NmsRoisNum"), results, strict=True))
    helper.append_op(
        type="multiclass_nms3", inputs={"BBoxes": boxes, "Scores": scores}, outputs=outputs, attrs=settings
    )
    return results


def set_values(x, y):
    first = paddle.static.setitem(x + 0.5, (slice(None), slice(1, 4, 2)), 7.0)
    second = paddle.static.setitem(x * 2, (slice(None), 1, slice(-3, None)), y)
    return first, second, paddle.static.setitem(x - 1, (0, ..., slice(None, None, -2)), -3)


def aliases(x):
    """What only older exporters, or training on several devices, leave in a program."""
    statistics = [weights(4), weights(4, low=0.2), weights(4), weights(4)]
    normalised = paddle._C_ops.batch_norm(x, *statistics, True, 0.9, 1e-5, "NCHW", True, False)[0]
    return paddle._C_ops.share_data_(x * 2) + normalised, paddle._C_ops.assign_out_(x + 1, x * 3)


def old_operators(x):
    if paddle.framework.in_pir_mode():
        return paddle._C_ops.full_batch_size_like(x, [2, 1], x.dtype, 1.5, 0, 1, paddle.CPUPlace())
    return paddle.static.nn.fc(x, 3)


def loop(x):
    def step(count, value):
        return count + 1, paddle.tanh(value) * 1.5 + x

    return paddle.static.nn.while_loop(lambda count, _: count < 4, step, [paddle.full([1], 0, "int64"), x * 1.0])


def recurrent(layer, **settings):
    def build(x):
        output, state = layer(5, 6, **settings)(x)
        return [output, *(state if isinstance(state, tuple | list) else [state])]

    return Case(build, (2, 7, 5))


def resizes(mode, layout, **settings):
    axes = len(layout) - 2
    resize = functools.partial(F.interpolate, mode=mode, data_format=layout, **settings)
    return Case(
        lambda x: [
            resize(x, size=[9, 4, 1][:axes]),
            resize(x, size=[1, 13, 3][:axes]),
            resize(x, scale_factor=2),
            resize(x, scale_factor=[1.7, 0.6, 1.3][:axes]),
        ],
        (2, 3, 5, 7, 4)[: 2 + axes],
    )


MAP, VOLUME, MATRIX, TRUTH = (2, 4, 5, 6), (2, 4, 3, 5, 6), (3, 5), integers((3, 5), 0, 2, "bool")
ELEMENTWISE = {
    "unary": Case(each(paddle, "abs asinh atan ceil cos cosh erf exp floor sign sin sinh tanh square reciprocal")),
    "unary_bounded": Case(each(paddle, "acos asin atanh tan"), uniform(MATRIX, -0.9, 0.9)),
    "unary_positive": Case(each(paddle, "acosh log rsqrt sqrt"), uniform(MATRIX, 1.1, 9)),
    "round": Case(each(paddle, "round"), np.float32([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 2.4, -2.6])),
    "isnan": Case(each(paddle, "isnan"), np.float32([1, np.nan, np.inf])),
    "activations": Case(
        each(
            F,
            "elu gelu hardsigmoid hardswish hardtanh leaky_relu log_sigmoid mish relu relu6 selu "
            "sigmoid silu softplus softsign swish tanhshrink thresholded_relu",
        )
    ),
    "activation_settings": Case(
        lambda x: [
            F.elu(x, 0.3),
            F.gelu(x, True),
            F.hardsigmoid(x, 0.2, 0.4),
            F.hardtanh(x, -0.5, 2),
            F.leaky_relu(x, 0.3),
            F.selu(x, 1.2, 0.5),
            F.softplus(x, 2, 3),
            F.thresholded_relu(x, 0.4),
        ]
    ),
    "prelu": Case(lambda x: [F.prelu(x, weights(1)), F.prelu(x, weights(4))]),
    "prelu_last": Case(lambda x: F.prelu(x, weights(6), "NHWC"), dynamic=False),
    "dropout": Case(
        lambda x: [
            F.dropout(x, 0.2, training=False, mode=mode) + x for mode in ("downscale_in_infer", "upscale_in_train")
        ]
    ),
    "binary": Case(each(paddle, "add subtract multiply divide maximum minimum remainder"), MAP, (4, 1, 6)),
    "binary_integers": Case(
        each(paddle, "add subtract multiply maximum minimum remainder floor_divide"),
        integers(MATRIX, -20, 20),
        np.int64([3, -3, 7, -1, 2]),
    ),
    "comparisons": Case(
        each(paddle, "equal not_equal less_than less_equal greater_than greater_equal"),
        integers(MATRIX, 0, 3, "float32"),
        integers(5, 0, 3, "float32"),
    ),
    "logic": Case(
        lambda x, y: [
            *each(paddle, "logical_and logical_or logical_xor bitwise_and bitwise_or")(x, y),
            *each(paddle, "logical_not bitwise_not")(x),
        ],
        TRUTH,
        TRUTH,
    ),
    "logic_of_numbers": Case(
        each(paddle, "logical_and logical_or"), integers(MATRIX, 0, 2, "float32"), integers(MATRIX, -1, 2, "float32")
    ),
    "bits": Case(
        lambda x, y: [*each(paddle, "bitwise_and bitwise_or")(x, y), paddle.bitwise_not(x)],
        integers(MATRIX, -999, 999, "int32"),
        integers(MATRIX, -999, 999, "int32"),
    ),
    "powers": Case(lambda x, y: [paddle.pow(x, 2.5), paddle.pow(x, y)], uniform(MATRIX, 0.1, 2), MATRIX),
    "scale": Case(
        lambda x: [
            paddle.scale(x, 2.5, 1.0),
            paddle.scale(x, 2.5, 1.0, False),
            paddle.clip(x, -1, 0.5),
            paddle.clip(x, min=0.2),
        ]
    ),
    "scale_integers": Case(lambda x: [x * 3 + 1, paddle.clip(x, -2, 5)], integers(MATRIX, -9, 9)),
    "where": Case(lambda x, y, z: [paddle.where(x, y, z), paddle.add_n([y, z, y])], TRUTH, MATRIX, MATRIX),
    "cast": Case(lambda x: [paddle.cast(x, dtype) for dtype in ("int32", "int64", "bool", "float64")]),
}

LAYOUT = {
    "reshape": Case(
        lambda x: [
            x.reshape([0, -1, 2]),
            x.reshape([paddle.shape(x)[1], -1]),
            x.flatten(1, 2),
            x.flatten(),
            x.transpose([2, 0, 3, 1]),
        ]
    ),
    "squeeze": Case(lambda x: [x.squeeze(1), x.squeeze([1, -1]), x.unsqueeze([0, -1]), x.unsqueeze([2, 1])], (2, 1, 1)),
    "squeeze_all": Case(lambda x: [x.squeeze(), x.squeeze([0, 1])], (2, 1, 3, 1), dynamic=False, legacy=False),
    "join": Case(
        lambda x, y: [paddle.concat([x, y, x], -1), paddle.stack([x, y], -1), paddle.stack([x, y], 1)], MAP, MAP
    ),
    "split": Case(
        lambda x: [
            *paddle.split(x, 2, 1),
            *paddle.split(x, [1, -1, 2], -1),
            *paddle.unbind(x, 1),
            *paddle.unstack(x, 1),
        ]
    ),
    "expand": Case(
        lambda x, y: [x.expand([2, -1, 5]), x.expand_as(y), x.tile([2, 1, 3]), x.tile([2])],
        (3, 1),
        (2, 3, 4),
        dynamic=False,
    ),
    "flip": Case(lambda x: [x.flip([1, -1]), x.roll(2, 1), x.roll([-1, 8], [2, 3]), x.roll(7)]),
    "pad": Case(
        lambda x: (
            [F.pad(x, [1, 2, 3, 0], mode, 1.5) for mode in ("constant", "reflect", "replicate", "circular")]
            + [F.pad(x, [0, 1, 2, 0, 1, 1, 0, 3], value=2.0), F.pad(x, [1, 2, 3, 0], "reflect", data_format="NHWC")]
        )
    ),
    "pixel_shuffle": Case(lambda x: [F.pixel_shuffle(x, 2), F.temporal_shift(x, 2, 0.25)], (4, 8, 3, 5)),
    "sizes": Case(lambda x: [paddle.shape(x), paddle.numel(x)]),
    "slices": Case(
        lambda x: [
            x[:, 1:3],
            x[0, :, -3:],
            x[..., 2],
            x[:, :, 1:99],
            x[:, ::2, 4:0:-2],
            x[..., ::-1],
            x[:, -1, ::3],
            x[:, : paddle.shape(x)[0]],
        ]
    ),
    "gather": Case(
        lambda x, y: [
            paddle.gather(x, y, 1),
            paddle.index_select(x, y, 2),
            F.embedding(y, weights(4, 3), padding_idx=2),
            F.one_hot(y, 5),
        ],
        MAP,
        np.int64([3, 0, 2, 2]),
    ),
    "gather_nd": Case(lambda x, y: paddle.gather_nd(x, y), MAP, integers((3, 2), 0, 2, "int32")),
    "take_along_axis": Case(
        lambda x, y: paddle.take_along_axis(x, y, 1), MATRIX, integers((3, 2), 0, 5), dynamic=False
    ),
    "nonzero": Case(lambda x: paddle.nonzero(x > 1)),
    "set_value": Case(set_values, MAP, (6,)),
}

NETWORKS = {
    "reductions": Case(
        lambda x: [
            function(x, axis, keepdim=keep)
            for function in (paddle.max, paddle.min, paddle.mean, paddle.sum)
            for axis, keep in ((None, False), (1, True), ([0, -1], False))
        ]
    ),
    "reductions_other": Case(
        lambda x, y: [x.prod(1), y.all(1), y.any(0, keepdim=True), y.any(), y.sum(1), x.cumsum(1), x.cumsum()],
        MATRIX,
        TRUTH,
    ),
    "norms": Case(
        lambda x: [
            paddle.linalg.norm(x, p, 1, keep)
            for p, keep in ((2.0, True), (1.0, False), (3.0, False), (np.inf, False), (-np.inf, True), (0.0, False))
        ]
    ),
    "order": Case(
        lambda x: [
            x.argmax(1),
            x.argmin(-1, keepdim=True, dtype="int32"),
            x.argmax(),
            x.argsort(2),
            x.argsort(-1, True),
            *x.topk(3),
            *x.topk(2, 1, largest=False),
        ]
    ),
    "softmax": Case(lambda x: [F.softmax(x, 1), F.softmax(x), F.log_softmax(x, 2)]),
    "products": Case(
        lambda x, y: [
            paddle.matmul(x, y, False, True),
            paddle.matmul(x, y, True),
            paddle.bmm(x, y.transpose([0, 2, 1])),
            paddle.matmul(x, weights(5)),
            paddle.einsum("bij,bkj->bki", x, y),
        ],
        (2, 3, 5),
        (2, 3, 5),
    ),
    "batch_norm": Case(
        lambda x: F.batch_norm(x, weights(4), weights(4, low=0.2), weights(4), weights(4), epsilon=0.001)
    ),
    "batch_norm_last": Case(
        lambda x: F.batch_norm(x, weights(6), weights(6, low=0.2), weights(6), weights(6), data_format="NHWC"),
        dynamic=False,
    ),
    "group_norm": Case(
        lambda x: [
            nn.GroupNorm(2, 4, 1e-3, weight_attr=uniform_start, bias_attr=uniform_start)(x),
            F.instance_norm(x, weight=weights(4), bias=weights(4)),
        ]
    ),
    "layer_norm": Case(
        lambda x: [F.layer_norm(x, [5, 6], weights(30), weights(30)), F.layer_norm(x, 6)], dynamic=False
    ),
    "conv2d": Case(
        lambda x: [
            F.conv2d(x, weights(6, 4, 3, 2), weights(6), 2, 1),
            F.conv2d(x, weights(4, 1, 3, 3), None, 1, [1, 0, 2, 1], 2, 4),
            F.conv2d(x, weights(2, 2, 2, 3), None, 2, "SAME", 1, 2),
            F.conv2d(x, weights(2, 4, 3, 3), padding="VALID"),
        ]
    ),
    "conv2d_last": Case(
        lambda x: F.conv2d(x, weights(3, 6, 3, 3), weights(3), padding=1, data_format="NHWC"), dynamic=False
    ),
    "conv2d_transpose": Case(
        lambda x: [
            F.conv2d_transpose(x, weights(4, 3, 2, 2), weights(3), 2),
            F.conv2d_transpose(x, weights(4, 1, 3, 3), None, 2, 1, 1, groups=4),
            F.conv2d_transpose(x, weights(4, 2, 3, 3), None, 2, 1, output_size=[10, 12]),
        ]
    ),
    "conv3d": Case(
        lambda x: [
            F.conv3d(x, weights(3, 4, 2, 3, 3), weights(3), 1, 1),
            F.conv3d_transpose(x, weights(4, 2, 2, 3, 2), None, 2, [0, 1, 0]),
        ],
        VOLUME,
    ),
    "deformable_conv": Case(
        lambda x, y, z: [ops.deform_conv2d(x, y, weights(6, 4, 3, 3), None, 1, 1, 1, 2, 1, mask) for mask in (z, None)],
        MAP,
        (2, 36, 5, 6),
        (2, 18, 5, 6),
    ),
    "max_pool_with_index": Case(
        lambda x: [F.adaptive_max_pool2d(x, [3, 4]), F.max_pool2d(x, 3, 2, 1, return_mask=True)[0]]
    ),
    "lstm": recurrent(nn.LSTM, num_layers=2, direction="bidirect"),
    "gru": recurrent(nn.GRU, num_layers=2),
    "simple_rnn": recurrent(nn.SimpleRNN, direction="bidirect", activation="relu"),
    "aliases": Case(aliases, legacy=False),
    "old_operators": Case(old_operators, MATRIX),
    "while": Case(loop),
    "if": Case(
        lambda x: [paddle.static.nn.cond(x.mean() > limit, lambda: x * 2, lambda: paddle.exp(x)) for limit in (-9, 9)]
    ),
    "nearest": resizes("nearest", "NCHW"),
    "nearest_last": resizes("nearest", "NHWC"),
    "linear": resizes("linear", "NCW"),
    "bilinear": resizes("bilinear", "NCHW"),
    "bilinear_corners": resizes("bilinear", "NCHW", align_corners=True),
    "bilinear_mode_1": resizes("bilinear", "NCHW", align_mode=1),
    "bicubic": resizes("bicubic", "NCHW"),
    "trilinear": resizes("trilinear", "NCDHW"),
    "resize_like": Case(lambda x, y: F.interpolate(x, paddle.shape(y)[2:], mode="bilinear"), MAP, (1, 1, 8, 11)),
    "grid_sample": Case(
        lambda x, y: [
            F.grid_sample(x, y, *settings)
            for settings in (
                ("bilinear", "zeros", True),
                ("nearest", "border", False),
                ("bilinear", "reflection", False),
            )
        ],
        MAP,
        uniform((2, 3, 4, 2), -1.3, 1.3),
        dynamic=False,
    ),
    "roi_align": Case(
        lambda x, y, z: [
            ops.roi_align(x, y, z, (2, 3), 0.25, ratio, aligned) for ratio, aligned in ((-1, True), (2, False))
        ],
        (2, 4, 9, 9),
        boxes(5),
        np.int32([2, 3]),
    ),
    "yolo_box": Case(
        lambda x, y: [
            *ops.yolo_box(x, y, [10, 13, 16, 30], 2, 0.4, 8),
            *ops.yolo_box(x, y, [10, 13, 16, 30], 2, 0.4, 8, False, scale_x_y=1.05),
        ],
        (2, 14, 4, 4),
        np.int32([[40, 60], [64, 32]]),
    ),
    "nms": Case(
        lambda x, y: [
            *nms(x, y),
            *nms(x, y, keep_top_k=-1, nms_top_k=5, background_label=1),
            *nms(x, y, normalized=False),
        ],
        boxes(30, 3),
        uniform((3, 4, 30), 0, 1),
    ),
}


def pool(x, kind, kernel, stride, paddings, ceil, exclusive, layout, is_global, adaptive, algorithm):
    """Through the operator itself, which takes settings that the Python functions do not pass on."""
    axes = len(kernel)
    if paddle.framework.in_pir_mode():
        operator = getattr(paddle._C_ops, f"pool{axes}d")
        return operator(x, kernel, stride, paddings, ceil, exclusive, layout, kind, is_global, adaptive, algorithm)
    helper = paddle.base.layer_helper.LayerHelper(f"pool{axes}d")
    result = helper.create_variable_for_type_inference("float32")
    settings = {
        "pooling_type": kind,
        "ksize": kernel,
        "strides": stride,
        "paddings": paddings,
        "ceil_mode": ceil,
        "exclusive": exclusive,
        "data_format": layout,
        "global_pooling": is_global,
        "adaptive": adaptive,
        "padding_algorithm": algorithm,
    }
    helper.append_op(type=f"pool{axes}d", inputs={"X": x}, outputs={"Out": result}, attrs=settings)
    return result


def random_pooling(seed):
    random = np.random.default_rng(seed)
    axes = 2 + (seed % 3 == 0)
    layout = ["NCHW", "NHWC", "NCDHW", "NDHWC"][2 * (axes - 2) + (seed % 4 == 1)]

    def settings():
        def some(low, high, count=axes):
            return random.integers(low, high, count).tolist()

        kind, adaptive = str(random.choice(["avg", "max"])), bool(random.random() < 0.25)
        adaptive = adaptive and kind == "avg"
        return {
            "kind": kind,
            "kernel": some(1, 13 if adaptive else 5),
            "stride": some(1, 5),
            "paddings": some(0, 3, axes * int(random.integers(1, 3))),
            "ceil": bool(random.random() < 0.5),
            "exclusive": bool(random.random() < 0.5),
            "layout": layout,
            "is_global": bool(random.random() < 0.1),
            "adaptive": adaptive,
            "algorithm": str(random.choice(["EXPLICIT"] * 4 + ["SAME", "VALID"])),
        }

    chosen = [settings() for _ in range(12)]
    return Case(lambda x: [pool(x, **each) for each in chosen], (2, *random.integers(4, 12, axes + 1).tolist()))


def random_creation(seed):
    random = np.random.default_rng(seed)
    dtype = ["float32", "int64", "int32", "float64", "bool", "float16", "uint8", "int16"][seed % 8]
    shape = random.integers(0, 4, random.integers(0, 4)).tolist()
    value = float(random.integers(0, 2 if dtype == "bool" else 100)) + 0.25 * ("float" in dtype)
    start, end, step = (random.integers(-20, 20, 3) + [0, 0, 0.5]).tolist()
    counted = ["float32", "int64", "int32", "float64"][seed % 4]
    if "int" in counted:
        start, end, step = int(start), int(end), int(step) or 1
    step = abs(step) if end > start else -abs(step)
    array = random.integers(0, 50, [2, *shape[:1]] if all(shape) else [3]).astype(dtype if seed % 8 < 5 else "float32")

    def build(x):
        rows = paddle.shape(x)[0]
        grids = paddle.meshgrid(paddle.arange(rows, dtype=counted), paddle.arange(1, 8, 3, counted))
        return [
            paddle.full(shape, value, dtype),
            paddle.full([rows, 2], value, dtype),
            paddle.full_like(x, value, dtype),
            paddle.arange(start, end, step, counted),
            paddle.assign(array),
            *grids,
        ]

    return Case(build, MATRIX, legacy=seed % 8 < 5)


def all_cases():
    pooling = {f"pooling_{seed}": random_pooling(seed) for seed in range(24)}
    return ELEMENTWISE | LAYOUT | NETWORKS | pooling | {f"creation_{seed}": random_creation(seed) for seed in range(16)}
