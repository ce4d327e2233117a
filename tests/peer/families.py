"""The checkpoints that build_families.py makes."""

NARROW = {"width_multiple": 0.125, "depth_multiple": 0.33}
# A small decoder of 10 queries, whose last argument asks for learnt ones.
LEARNT_QUERIES = [[3], 1, "RTDETRDecoder", ["nc", 32, 10, 4, 4, 2, 64, 0.0, None, -1, 100, 0.5, 1.0, True]]

# Name: (Ultralytics' YAML, changes to it).
FAMILIES = {
    **{name: (name, NARROW) for name in ("yolov3", "yolov3-spp", "yolov3-tiny")},
    **{
        name: (name, {})
        for name in (
            *("yolov5n", "yolov5n-p6", "yolov6n"),
            *("yolov8n", "yolov8n-seg", "yolov8n-pose-p6", "yolov8n-obb", "yolov8n-cls", "yolov8n-ghost-p2"),
            *("yolov9t", "yolov9c-seg", "yolov9e", "yolov10n", "yolov10s"),
            *("yolo12n", "yolo12n-seg", "yolo12l"),
            *("yolo26n", "yolo26n-seg", "yolo26n-pose", "yolo26n-obb", "yolo26n-cls", "yolo26n-sem", "yolo26n-depth"),
            *("rtdetr-l", "rtdetr-resnet50"),
        )
    },
    "grey": ("yolo11n", {"channels": 1}),
    "four_bands": ("yolo11n", {"channels": 4}),
    "ten_bands": ("yolo11n", {"channels": 10}),
    "flat_keypoints": ("yolo11n-pose", {"kpt_shape": [5, 2], "nc": 3}),
    "rtdetr_learnt_queries": ("rtdetr-l", {"backbone": [[-1, 1, "Conv", [16, 3, 2]]] * 4, "head": [LEARNT_QUERIES]}),
    "one_class-sem": ("yolo26n-sem", {"nc": 1}),
}
# These are also saved after `fuse()`, as NAME-fused.
FUSED = ("yolov9t", "yolov10s", "yolo26n-seg", "rtdetr-l")

# Modules beyond the official YAMLs, as Python that makes each. They get a map of 8 channels, of any size from 9 x 9.
# A list is a Sequential. `m` is ultralytics.nn.modules, with what its files define, and `tv` is torchvision.ops.
ENLARGED = "nn.Upsample(scale_factor=2, mode='bilinear')"
LAST, FIRST = "tv.Permute([0, 2, 3, 1])", "tv.Permute([0, 3, 1, 2])"
MODULES = {
    "activations": [
        *("nn.CELU(0.7)", "nn.ELU(0.7)", "nn.GELU()", "nn.GELU('tanh')", "nn.GLU(1)", "nn.Hardshrink(0.4)"),
        *("nn.Hardsigmoid()", "nn.Hardswish()", "nn.Hardtanh(-0.3, 0.8)", "nn.LeakyReLU(0.1)", "nn.LogSigmoid()"),
        *("nn.LogSoftmax(1)", "nn.Mish()", "nn.PReLU()", "nn.PReLU(8)", "nn.ReLU6()", "nn.RReLU()", "nn.SELU()"),
        *("nn.Softmax(-1)", "nn.Softmax2d()", "nn.Softmin(2)", "nn.Softplus()", "nn.Softplus(2, 1)"),
        *("nn.Softshrink(0.3)", "nn.Softsign()", "nn.Tanh()", "nn.Tanhshrink()", "nn.Threshold(0.2, -1)", "m.AGLU()"),
        "[nn.Dropout2d(), nn.AlphaDropout(), nn.FeatureAlphaDropout(), tv.StochasticDepth(0.5, 'row')]",
    ],
    "norms": [
        *("nn.BatchNorm2d(8, 0.1, affine=False)", "nn.SyncBatchNorm(8)", "tv.FrozenBatchNorm2d(8)"),
        *("nn.GroupNorm(2, 8)", "nn.GroupNorm(8, 8, affine=False)", "m.LayerNorm2d(8)"),
        *(
            "nn.InstanceNorm2d(8)",
            "nn.InstanceNorm2d(8, affine=True)",
            "nn.InstanceNorm2d(8, track_running_stats=True)",
        ),
        *("nn.LocalResponseNorm(3, 2.0)", "nn.LocalResponseNorm(4, 2.0, 0.5, 2)"),
        "[nn.Upsample((6, 5)), nn.LayerNorm([8, 6, 5])]",
        "[nn.Upsample((6, 5)), nn.LayerNorm(5, elementwise_affine=False)]",
        f"[{LAST}, nn.LayerNorm(8, bias=False), nn.RMSNorm(8), {FIRST}]",
    ],
    "resampling": [
        *("nn.MaxPool2d(2, 2, 1, ceil_mode=True)", "nn.MaxPool2d((3, 2), 3, ceil_mode=True)"),
        *("nn.MaxPool2d(3, 2, 1, 2, ceil_mode=True)", "[nn.ZeroPad2d((0, 1, 0, 1)), nn.MaxPool2d(2, 1)]"),
        *("nn.AvgPool2d(2)", "nn.AvgPool2d(3, 2, 1)", "nn.AvgPool2d(3, 2, 1, count_include_pad=False)"),
        *("nn.AvgPool2d(3, 2, 1, True)", "nn.AvgPool2d(2, 2, 1, True)", "nn.AvgPool2d(4, 3, 1, True, False)"),
        *("nn.AvgPool2d(3, ceil_mode=True)", "nn.AvgPool2d(3, 2, 1, True, divisor_override=5)"),
        *("[nn.ZeroPad2d(1), nn.AvgPool2d(3, 2, 1, count_include_pad=False)]", "nn.LPPool2d(2, 3, 2, True)"),
        *("nn.AdaptiveAvgPool2d((3, 7))", "nn.AdaptiveAvgPool2d((None, 1))", "nn.AdaptiveAvgPool2d(20)"),
        *("nn.AdaptiveMaxPool2d(1)", "nn.AdaptiveMaxPool2d((5, 4))", "nn.AdaptiveMaxPool2d((1, None))"),
        *("nn.ZeroPad2d((1, -2, -1, 3))", "nn.ConstantPad2d((1, 2, 0, 3), 0.5)", "nn.ReflectionPad2d((1, 2, 3, 0))"),
        *("nn.ReplicationPad2d((2, 1, 0, 3))", "nn.CircularPad2d((1, 2, 3, 1))"),
        *("nn.Upsample(scale_factor=(2, 1.5))", "nn.Upsample(scale_factor=1.5, mode='bilinear')"),
        *("nn.Upsample(scale_factor=1.5, mode='bilinear', recompute_scale_factor=True)", "nn.Upsample((16, 8))"),
        *("nn.Upsample(scale_factor=2, mode='bicubic')", "nn.Upsample((7, 20), mode='bicubic', align_corners=True)"),
        *("nn.Upsample(scale_factor=0.5, mode='nearest-exact')", "nn.Upsample(scale_factor=0.7, mode='area')"),
        *("nn.UpsamplingNearest2d(scale_factor=2)", "nn.UpsamplingBilinear2d(scale_factor=1.5)"),
        *("[nn.PixelShuffle(2), m.Conv(2, 4)]", f"[{ENLARGED}, nn.PixelUnshuffle(2), m.Conv(32, 4)]"),
        "[nn.ChannelShuffle(2), m.Conv(8, 4)]",
        "[nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(32, 24), nn.BatchNorm1d(24), nn.Unflatten(1, (4, 2, 3))]",
    ],
    "blocks": [
        *(
            f"nn.Conv2d(8, 4, 3, padding=(1, 2), padding_mode='{mode}')"
            for mode in ("reflect", "replicate", "circular")
        ),
        *("nn.Conv2d(8, 4, (2, 3), padding='same', dilation=(1, 2))", "nn.Conv2d(8, 4, 3, padding='valid')"),
        *("nn.ConvTranspose2d(8, 4, 3, 2, 1, 1, 2)", "m.DWConvTranspose2d(8, 4, 3, 2, 1, 1)", "m.ConvTranspose(8, 4)"),
        *("m.ConvTranspose(8, 4, 4, 2, 1, bn=False)", "m.Conv2(8, 8, 3, 2)", "m.Conv(8, 8, 3, act=nn.PReLU(8))"),
        *(f"[{ENLARGED}, m.Focus(8, 8, 3)]", "m.RepConv(8, 8, g=2, bn=True)", "m.GhostBottleneck(8, 16, 3, 2)"),
        *("m.CBAM(8)", "m.ChannelAttention(8)", "m.SpatialAttention(3)", "m.BottleneckCSP(8, 8, 2)", "m.C1(8, 8, 2)"),
        *("m.C3x(8, 8)", "m.C3f(8, 8, 2)", "m.C3TR(8, 16, 2)", "m.C2fPSA(8, 8)", "m.Proto(8, 8, 4)"),
        *("m.TransformerBlock(8, 12, 2, 1)", "m.AIFI(8, 16, 2, normalize_before=True)"),
        f"[{LAST}, m.MLP(8, 6, 8, 3, nn.Tanh, True, True, nn.LayerNorm(8)), {FIRST}]",
        f"[{LAST}, m.MLPBlock(8, 6), m.Residual(m.SwiGLUFFN(8, 8)), tv.MLP(8, [6, 4]), {FIRST}]",
        *("tv.Conv2dNormActivation(8, 4)", "tv.SqueezeExcitation(8, 4)"),
    ],
}
# For Ultralytics' TorchVision layer, with the number of first stages that hold each kind of block in the network.
BACKBONES = {
    **{"resnet18": 6, "resnext50_32x4d": 5, "convnext_tiny": 3, "efficientnet_b0": 3, "efficientnet_v2_s": 3},
    **{"mobilenet_v2": 4, "mobilenet_v3_small": 5, "mnasnet0_5": 9, "shufflenet_v2_x0_5": 3, "regnet_y_400mf": 4},
    **{"squeezenet1_1": 7, "densenet121": 6},
}

# What a classifier that was trained at 64 pixels was saved with. `a` is ultralytics.data.augment, and `t` is
# torchvision.transforms.
IMAGENET = "t.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))"
TRANSFORMS = {
    "8.0.0": f"[a.CenterCrop(64), a.ToTensor(), {IMAGENET}]",
    "8.0.90": "[a.CenterCrop(64), a.ToTensor()]",
    "8.0_own_size": "[a.CenterCrop((50, 70)), a.ToTensor()]",
    "8.1_crop_fraction": "[t.Resize(96), t.CenterCrop(64), t.ToTensor(), t.Normalize(torch.zeros(3), torch.ones(3))]",
    "8.1_two_sides": "[t.Resize((64, 96)), t.CenterCrop((57, 86)), t.ToTensor(), t.Normalize(0, 1)]",
    "8.4": "a.classify_transforms(64).transforms",
    "wide_crop": "[t.Resize(64), t.CenterCrop((48, 80)), t.ToTensor()]",
    "stretched": f"[t.Resize((64, 64)), t.ToTensor(), {IMAGENET}]",
    **{
        name.lower(): f"a.classify_transforms(64, (0.5,) * 3, (0.25,) * 3, '{name}').transforms"
        for name in ("NEAREST", "BOX", "HAMMING", "BICUBIC", "LANCZOS")
    },
}
CLASSIFIER_SIZES = {"usual": {}, "larger": {"imgsz": 96}, "two_sides": {"imgsz": [64, 96]}}
