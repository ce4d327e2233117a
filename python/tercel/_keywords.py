"""The keyword arguments of each mode, for editors and type checkers.

scripts/write_keys.py writes this file from the table in src/keys/table.cpp.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

PathLike = str | os.PathLike[str]


class _SharedKeys(TypedDict, total=False):
    data: PathLike | None
    """A dataset's YAML, for a model without class names."""
    recipe: str | Mapping[str, object] | None
    """How pictures are prepared, for a model that does not say: imagenet, ultralytics or a map."""
    cfg: PathLike | None
    """A YAML file of keys, which those on the command line override."""
    conf: float | Mapping[str, float] | Mapping[int, float] | None
    """Detections must score above this; or a map, such as {person: 0.5, '*': 0.25}."""
    iou: float | None
    """Above this overlap the weaker box of a class goes."""
    max_det: int | None
    """The most detections in a picture."""
    classes: int | str | Sequence[int | str] | None
    """Keep only these, such as 0,2 or person,car."""
    agnostic_nms: bool | None
    """Boxes of different classes suppress each other too."""
    retina_masks: bool | None
    """Compute masks at the picture's own size."""
    nms: bool | None
    """False takes a checkpoint's NMS-free head; an export has the one it was made with."""
    augment: bool | None
    """Also look at the picture smaller and mirrored, with a detection checkpoint."""
    embed: bool | int | Sequence[int] | None
    """True gives the feature vector before the head; or these layers of a checkpoint."""
    visualize: bool | None
    """Save a picture of the feature maps of each layer of a checkpoint."""
    imgsz: int | Sequence[int] | None
    """One side, or height,width; by default the model's own."""
    rect: bool | None
    """Pad only up to the stride; a fixed-size export does so only if this is given."""
    batch: int | None
    """Pictures for each inference."""
    vid_stride: int | None
    """Take every nth frame of a video."""
    duration: float | None
    """Seconds after which live streams end, or each video does."""
    stream_buffer: bool | None
    """A live stream keeps up to 30 frames and then waits, and not just the newest."""
    stream_timeout: float | None
    """Seconds without a frame after which a live stream is connected again."""
    tile: int | Sequence[int] | None
    """Also look at each part of this size, for small objects: one side, or height,width."""
    tile_overlap: float | None
    """The least part of a tile's side that its neighbour shares."""
    blur: bool | str | None
    """Hide what is found, by its mask or else its box, and draw nothing; box hides whole boxes."""
    zones: PathLike | Mapping[str, object] | None
    """Count in lines and areas: a YAML file, or a map such as {gate: [(400, 0), (400, 480)]}."""
    dictionary: PathLike | None
    """For ocr: a file of the recogniser's symbols, one on each line."""
    line_height: int | None
    """For ocr: the height of the recogniser's input; by default its own."""
    characters: str | None
    """For ocr: read only these, such as 0123456789."""
    limit_type: Literal["max", "min"] | None
    """For ocr: imgsz is the most for the longer side (max), or the least for the shorter (min)."""
    thresh: float | None
    """For ocr: a pixel is text above this probability."""
    box_thresh: float | None
    """For ocr: a line is kept from this mean probability."""
    unclip_ratio: float | None
    """For ocr: how far a line's box reaches beyond its core."""
    use_dilation: bool | None
    """For ocr: widen the text's pixels by one before lines are found."""
    device: object
    """cpu, an NVIDIA GPU's number, dla:N, intel:cpu, intel:gpu, intel:npu, intel:auto, tpu:N or vulkan:N."""
    backend: str | None
    """One that 'tercel checks' lists; auto takes Tercel's own if that can run the model."""
    dnn: bool | None
    """The same as backend=opencv."""
    speedups: bool | None
    """False runs the whole graph, and caches only TensorRT engines."""
    quantize: int | str | None
    """16 allows bf16 or fp16, where the device has them; 8 computes in int8, with calibrate."""
    calibrate: PathLike | None
    """With quantize=8: a dataset, folder or video of pictures like those that the model will see."""
    threads: int | None
    """Threads for inference; 0 takes every core."""
    performance: Literal["latency", "throughput"] | None
    """latency or throughput; by default throughput for a video or many pictures."""
    jsonl: PathLike | None
    """Write a line of JSON for each picture to this file, or - for standard output."""
    csv: PathLike | None
    """Write a row for each detection to this file, or - for standard output."""
    skip_done: bool | None
    """Continue the jsonl file: skip the inputs that it holds, and try its failures again."""
    save: bool | None
    """Save pictures and videos with the results drawn; False with jsonl or save_dataset."""
    codec: Literal["h264", "mjpeg"] | None
    """Of saved video: h264 in MP4, which patents cover in some countries, or mjpeg in AVI."""
    quality: int | None
    """Of saved video and JPEGs; by default 60 for h264, and else 95."""
    split_every: float | None
    """Start a new video file after so many seconds."""
    save_frames: bool | None
    """Save each drawn frame of a video as a picture."""
    save_txt: bool | None
    """Save label files; in predict also PNG maps, for semantic and depth."""
    save_conf: bool | None
    """End each line of a label file with its score."""
    save_crop: bool | None
    """Save each detection as a picture."""
    save_text: bool | None
    """For ocr: save what was read as plain text."""
    save_dataset: Literal["yolo", "coco"] | None
    """Save the pictures and their labels as a dataset: yolo or coco."""
    project: PathLike | None
    """A folder for runs: under runs/TASK, unless it is absolute."""
    name: PathLike | None
    """This run's folder; a name that is taken gets -2, -3 and so on."""
    exist_ok: bool | None
    """Write into the folder even if it exists."""
    save_dir: PathLike | None
    """Write into exactly this folder."""
    show: bool | None
    """Show the drawn results in a window; Q or Escape ends the run."""
    show_boxes: bool | None
    """Draw boxes and their labels."""
    show_labels: bool | None
    """Draw labels."""
    show_conf: bool | None
    """Put scores in the labels."""
    line_width: int | None
    """In pixels, and text grows with it; by default it suits the picture."""
    keep_image: bool | None
    int8: bool | None
    """An old spelling of quantize."""
    half: bool | None
    """An old spelling of quantize."""
    end2end: bool | None
    """An old spelling of nms."""
    hide_labels: bool | None
    """An old spelling of show_labels."""
    hide_conf: bool | None
    """An old spelling of show_conf."""
    boxes: bool | None
    """An old spelling of show_boxes."""
    line_thickness: int | None
    """An old spelling of line_width."""
    keep_errors: bool | None
    """An input that fails gives a result with an error."""


class PredictKeys(_SharedKeys, total=False):
    task: str | None
    """detect, segment, pose, obb, classify, semantic, depth, ocr or embed, for a model that does not say."""
    recognizer: PathLike | None
    """For ocr: the model that reads the lines which model= finds."""
    orientation: PathLike | None
    """For ocr: a classifier that tells which lines are upside down."""
    verbose: bool | None
    """Print a line for each picture."""


class _TrackerKeys(TypedDict, total=False):
    tracker: PathLike | None
    """tracktrack, bytetrack, botsort, or a tracker's YAML."""
    new_track_thresh: float | None
    """The score that starts a track: 0.7 for tracktrack, and else 0.25."""
    track_high_thresh: float | None
    """Detections from this score on are matched first, and may start a track: 0.6 or 0.25."""
    track_low_thresh: float | None
    """Those above this one can still continue a track: 0.25 or 0.1."""
    match_thresh: float | None
    """The most that a match may cost, from 0 for the same box to 1: 0.7 or 0.8."""
    track_buffer: int | None
    """Frames for which a lost track keeps its id."""
    min_track_len: int | None
    """For tracktrack: the detections that confirm a track."""
    gmc_method: str | None
    """none leaves out the camera's motion, which saves time with a fixed camera."""
    save_mot: bool | None
    """Save each video's tracks in the MOT Challenge's text format."""


class TrackKeys(PredictKeys, _TrackerKeys):
    pass


class ModelKeys(_SharedKeys, _TrackerKeys, total=False):
    recognizer: PathLike | None
    """For ocr: the model that reads the lines which model= finds."""
    orientation: PathLike | None
    """For ocr: a classifier that tells which lines are upside down."""


class ValKeys(TypedDict, total=False):
    task: str | None
    """detect, segment, pose, obb, classify, semantic, depth, ocr or embed, for a model that does not say."""
    data: PathLike | None
    """A dataset's YAML, a folder or .zip with one, or COCO's JSON; for classify, with SPLIT/CLASS/ folders."""
    images: PathLike | None
    """For COCO's JSON: the folder of its pictures, if that is not beside it."""
    by_name: bool | None
    """Match the dataset's classes with the model's by name; True for COCO's JSON."""
    split: str | None
    """The part of the dataset: val, test or train."""
    recipe: str | Mapping[str, object] | None
    """How pictures are prepared, for a model that does not say: imagenet, ultralytics or a map."""
    cfg: PathLike | None
    """A YAML file of keys, which those on the command line override."""
    conf: float | None
    """Detections must score above this; for obb 0.01."""
    iou: float | None
    """Above this overlap the weaker box of a class goes."""
    max_det: int | None
    """The most detections in a picture; the default is raised to the most labels in one."""
    classes: int | str | Sequence[int | str] | None
    """Score only these, such as 0,2 or person,car."""
    agnostic_nms: bool | None
    """Boxes of different classes suppress each other too."""
    nms: bool | None
    """False takes a checkpoint's NMS-free head; an export has the one it was made with."""
    augment: bool | None
    """Also look at the picture smaller and mirrored, with a detection checkpoint."""
    visualize: bool | None
    """Draw the hits, misses and false boxes of the worst pictures."""
    imgsz: int | Sequence[int] | None
    """One side, or height,width; by default the model's own."""
    rect: bool | None
    """Pad only up to the stride; a fixed-size export does so only if this is given."""
    batch: int | None
    """Pictures that share one padding, which changes the metrics a little."""
    single_cls: bool | None
    """Count all classes as one; True for a checkpoint that was trained so."""
    overlap_mask: bool | None
    """A pixel that two labels share belongs to the smaller."""
    mask_ratio: int | None
    """By which the labels' masks are shrunk."""
    workers: int | None
    device: object
    """cpu, an NVIDIA GPU's number, dla:N, intel:cpu, intel:gpu, intel:npu, intel:auto, tpu:N or vulkan:N."""
    backend: str | None
    """One that 'tercel checks' lists; auto takes Tercel's own if that can run the model."""
    dnn: bool | None
    """The same as backend=opencv."""
    speedups: bool | None
    """False runs the whole graph, and caches only TensorRT engines."""
    quantize: int | str | None
    """16 allows bf16 or fp16, where the device has them; 8 computes in int8, with calibrate."""
    calibrate: PathLike | None
    """With quantize=8: a dataset, folder or video of pictures like those that the model will see."""
    threads: int | None
    """Threads for inference; 0 takes every core."""
    save_txt: bool | None
    """Save label files; in predict also PNG maps, for semantic and depth."""
    save_conf: bool | None
    """End each line of a label file with its score."""
    save_json: bool | None
    """Save the detections in COCO's format, as predictions.json."""
    plots: bool | None
    """Save the curves and the confusion matrix."""
    project: PathLike | None
    """A folder for runs: under runs/TASK, unless it is absolute."""
    name: PathLike | None
    """This run's folder; a name that is taken gets -2, -3 and so on."""
    exist_ok: bool | None
    """Write into the folder even if it exists."""
    save_dir: PathLike | None
    """Write into exactly this folder."""
    verbose: bool | None
    """Print a row for each class."""
    int8: bool | None
    """An old spelling of quantize."""
    half: bool | None
    """An old spelling of quantize."""
    end2end: bool | None
    """An old spelling of nms."""


class BenchmarkKeys(TypedDict, total=False):
    source: PathLike | None
    """Its first 16 pictures are timed; by default one of the dataset's, or a grey one."""
    task: str | None
    """detect, segment, pose, obb, classify, semantic, depth, ocr or embed, for a model that does not say."""
    data: PathLike | None
    """A dataset's YAML, a folder or .zip with one, or COCO's JSON; for classify, with SPLIT/CLASS/ folders."""
    images: PathLike | None
    """For COCO's JSON: the folder of its pictures, if that is not beside it."""
    by_name: bool | None
    """Match the dataset's classes with the model's by name; True for COCO's JSON."""
    split: str | None
    """The part of the dataset: val, test or train."""
    recipe: str | Mapping[str, object] | None
    """How pictures are prepared, for a model that does not say: imagenet, ultralytics or a map."""
    cfg: PathLike | None
    """A YAML file of keys, which those on the command line override."""
    conf: float | None
    """Detections must score above this."""
    iou: float | None
    """Above this overlap the weaker box of a class goes."""
    max_det: int | None
    """The most detections in a picture."""
    nms: bool | None
    """False takes a checkpoint's NMS-free head; an export has the one it was made with."""
    imgsz: int | Sequence[int] | None
    """One side, or height,width; by default the model's own."""
    rect: bool | None
    """Pad only up to the stride; a fixed-size export does so only if this is given."""
    batch: int | None
    """Pictures for each inference."""
    device: object
    """cpu, an NVIDIA GPU's number, dla:N, intel:cpu, intel:gpu, intel:npu, intel:auto, tpu:N or vulkan:N."""
    backend: str | None
    """Measure only this one."""
    speedups: bool | None
    """False runs the whole graph, and caches only TensorRT engines."""
    quantize: int | str | None
    """Measure only 32 or 16 bits."""
    threads: int | None
    """Threads for inference; 0 takes every core."""
    time: float | None
    """Seconds for each figure of speed."""
    project: PathLike | None
    """A folder for runs: under runs/TASK, unless it is absolute."""
    name: PathLike | None
    """This run's folder; a name that is taken gets -2, -3 and so on."""
    exist_ok: bool | None
    """Write into the folder even if it exists."""
    save_dir: PathLike | None
    """Write into exactly this folder."""
    verbose: bool | None
    layers: bool | None
    """Time each layer of Tercel's own back end, in place of comparing the back ends."""
    json: bool | None
    """Print JSON in place of the table."""
    int8: int | None
    """An old spelling of quantize."""
    half: int | None
    """An old spelling of quantize."""
    end2end: bool | None
    """An old spelling of nms."""


class ExportKeys(TypedDict, total=False):
    task: str | None
    """detect, segment, pose, obb, classify, semantic, depth, ocr or embed, for a model that does not say."""
    data: PathLike | None
    """With quantize=8: a dataset, folder or video to calibrate on. A YAML also names classes that lack names."""
    recipe: str | Mapping[str, object] | None
    """How pictures are prepared, for a model that does not say: imagenet, ultralytics or a map."""
    cfg: PathLike | None
    """A YAML file of keys, which those on the command line override."""
    format: str | None
    """onnx, openvino, engine for TensorRT, or triton for a model repository."""
    output: PathLike | None
    """The file or folder to write; by default beside the model, as NAME.onnx, NAME_openvino_model and so on."""
    imgsz: int | Sequence[int] | None
    """One side, or height,width; by default the model's own."""
    batch: int | None
    """Pictures for each inference; for a dynamic engine or Triton model, the most."""
    dynamic: bool | None
    """Leave the batch, height and width open."""
    nms: bool | None
    """True puts NMS into the graph; False takes the NMS-free head."""
    conf: float | None
    """With nms=True: detections must score above this."""
    iou: float | None
    """With nms=True: above this overlap the weaker box of a class goes."""
    max_det: int | None
    """With nms=True or False: the rows of the output."""
    agnostic_nms: bool | None
    """With nms=True or False: a box has one class, and suppresses those of all."""
    opset: int | None
    """ONNX's operator set; an ONNX file keeps its own by default."""
    quantize: int | str | None
    """16 stores the weights in fp16, and 8 calibrates on data; the input and outputs stay fp32."""
    calibrate: PathLike | None
    """With quantize=8: in place of data, as for predict."""
    tensorrt: Literal["8.6", "10", "11", "rtx"] | None
    """For onnx: rewrite the graph for TensorRT 8.6, 10, 11 or rtx."""
    device: str | None
    """For engine: the GPU's number, or dla:N."""
    workspace: float | None
    """For engine: the GiB that a layer may use as it runs; by default all."""
    min_shapes: str | None
    """For engine: the least shape of each open input, as in images:1x3x32x32."""
    opt_shapes: str | None
    """For engine: the shapes that it is tuned for."""
    max_shapes: str | None
    """For engine: the largest shapes."""
    simplify: bool | None
    dictionary: PathLike | None
    """For ocr: a file of the recogniser's symbols, one on each line."""
    int8: int | None
    """An old spelling of quantize."""
    half: int | None
    """An old spelling of quantize."""
    end2end: bool | None
    """An old spelling of nms."""
