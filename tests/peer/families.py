"""The checkpoints that build_families.py makes."""

NARROW = {"width_multiple": 0.125, "depth_multiple": 0.33}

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
    "one_class-sem": ("yolo26n-sem", {"nc": 1}),
}
# These are also saved after `fuse()`, as NAME-fused.
FUSED = ("yolov9t", "yolov10s", "yolo26n-seg", "rtdetr-l")
