#include "keys/table.h"

#include "base/log.h"
#include "base/text.h"
#include "keys/readers.h"
#include "media/picture.h"
#include "spec/ranges.h"
#include "spec/task.h"
#include "zones/read.h"

namespace tercel {
namespace {

constexpr unsigned bit(Mode mode) { return 1U << static_cast<unsigned>(mode); }

constexpr unsigned kTrack = bit(Mode::track);
constexpr unsigned kRuns = bit(Mode::predict) | kTrack;  // Both take a source.
constexpr unsigned kVal = bit(Mode::val);
constexpr unsigned kBench = bit(Mode::benchmark);
constexpr unsigned kExport = bit(Mode::export_model);
constexpr unsigned kInspect = bit(Mode::inspect);
constexpr unsigned kCompare = bit(Mode::compare);
constexpr unsigned kServe = bit(Mode::serve);
constexpr unsigned kInfers = kRuns | kVal | kBench | kCompare;
constexpr unsigned kAll = kInfers | kExport | kInspect;

constexpr auto kPerformanceNames = std::to_array<std::string_view>({"latency", "throughput"});
constexpr auto kLimitTypeNames = std::to_array<std::string_view>({"max", "min"});
constexpr auto kCodecNames = std::to_array<std::string_view>({"h264", "mjpeg"});
constexpr auto kDatasetNames = std::to_array<std::string_view>({"yolo", "coco"});
constexpr auto kAnswerNames = std::to_array<std::string_view>({"json", "jpg", "png"});

int read_bits(const Value& value) {
  const std::string word = lowercase(value.text());
  if (is_one_of(word, {"32", "fp32", "w32a32"})) return 32;
  if (is_one_of(word, {"16", "fp16", "w16a16"})) return 16;
  if (is_one_of(word, {"8", "int8", "w8a8", "w8a16", "w8a32"})) return 8;
  fail(ErrorKind::argument, "expected 32, 16 or 8, but found '{}'", value.text());
}

int read_depth_bits(const Value& value) {
  if (!is_one_of(value.text(), {"8", "12", "16"}))
    fail(ErrorKind::argument, "expected 8, 12 or 16, but found '{}'", value.text());
  return value.integer(8, 16);
}

std::vector<std::string> read_sources(const Value& value) {
  const bool spells_list =
      value.kind() == Value::Kind::scalar && (value.text().starts_with("['") || value.text().starts_with("[\""));
  const Value sources = spells_list ? parse_literal(value.text()) : value;
  if (sources.kind() != Value::Kind::list) return {sources.text()};
  std::vector<std::string> locations;
  for (const Value& item : sources.items()) locations.push_back(item.text());
  return locations;
}

/// True means the layer before the head.
std::vector<int> read_layers(const Value& value) {
  const std::string word = value.kind() == Value::Kind::scalar ? lowercase(value.text()) : "";
  if (word == "true") return {-2};
  return word == "false" ? std::vector<int>() : value.integers(-INT_MAX, INT_MAX);
}

ExportFormat read_format(const Value& value) {
  const std::string name = lowercase(value.text());
  if (name == "onnx") return ExportFormat::onnx;
  if (name == "openvino") return ExportFormat::openvino;
  if (is_one_of(name, {"engine", "tensorrt", "trt"})) return ExportFormat::engine;
  if (name == "triton") return ExportFormat::triton;
  fail(ErrorKind::argument, "Tercel exports to onnx, openvino, engine and triton, and not to '{}'", value.text());
}

/// As trtexec takes them: "images:1x3x640x640,scale:1x2".
void read_shapes(const Value& value, Shape ShapeRange::* corner, EngineOptions& engine) {
  for (const std::string_view item : split(value.text(), ',')) {
    const auto refuse = [&] {
      fail(ErrorKind::argument, "'{}' is not an input and its shape, as in images:1x3x640x640", item);
    };
    const std::size_t colon = item.rfind(':');
    if (colon == std::string_view::npos) refuse();
    Shape& shape = engine.stated[std::string(trim(item.substr(0, colon)))].*corner;
    for (const std::string_view size : split(item.substr(colon + 1), 'x')) {
      const std::optional<std::int32_t> number = parse_number<std::int32_t>(trim(size));
      if (!number) refuse();
      shape.push_back(*number);
    }
  }
}

Field shapes(EngineOptions& engine, Shape ShapeRange::* corner) {
  return {[&engine, corner](const Value& value) { read_shapes(value, corner, engine); }, "str"};
}

std::size_t read_gibibytes(const Value& value) {
  return static_cast<std::size_t>(std::ldexp(value.number(0, 1 << 20), 30));
}

Field classes(std::optional<std::vector<int>>& labels, std::vector<std::string>& names) {
  return {[&](const Value& value) { read_classes(value, labels, names); }, "int | str | Sequence[int | str]"};
}

Field thresholds(PredictOptions& options) {
  return with_range(
      {[&](const Value& value) { read_conf(value, options); }, "float | Mapping[str, float] | Mapping[int, float]"},
      ranges::kFraction);
}

Field zones(Settings& settings) {
  const auto read = [&](const Value& value) {
    settings.outputs.save.zones = zones_from(value);
    if (value.has_text()) settings.zones_file = value.text();
  };
  return {read, "PathLike | Mapping[str, object]"};
}

Field of_tracker(Settings& settings, const char* name, std::string python_type) {
  return {[&settings, name](const Value& value) { settings.tracker_keys.append(name, value); }, std::move(python_type)};
}

Field ignored(std::string python_type) {
  return {[](const Value& /*value*/) {}, std::move(python_type)};
}

}  // namespace

std::vector<Key> keys_for(Settings& settings) {
  using enum Key::Flag;
  using namespace ranges;
  LoadOptions& load = settings.load;
  PredictOptions& predict = settings.predict;
  TextOptions& lines = predict.text;
  OutputOptions& outputs = settings.outputs;
  SaveOptions& save = outputs.save;
  ValOptions& val = settings.val;
  ExportOptions& exporting = settings.exporting;
  CompareOptions& comparing = settings.comparing;
  ServeOptions& serving = settings.serving;
  AnswerOptions& answer = settings.answer;
  constexpr Thresholds kUsual;
  constexpr TextRules kUsualText;

  // clang-format off
  return {
    {"model", kAll, loads | names_file, path(settings.model),
     "A .pt or ONNX file, a model's folder, a URL, hf://OWNER/NAME[/FILE], or an official name"},
    {"model", kServe, loads, custom(settings.model, &Value::spelling, "PathLike"),
     "As for predict; or several by name, such as {people: a.pt, plates: {model: b.pt, conf: 0.5}}"},
    {"host", kServe, 0, text(serving.host), "The address to listen on; any but a loopback one needs a token"},
    {"port", kServe, 0, number(serving.port, {0, 65'535}), "0 takes a free one, and prints it"},
    {"token_file", kServe, 0, path(serving.token_file), "A file with the token that requests must bring, in place of TERCEL_TOKEN"},
    {"queue", kServe, 0, number(serving.queue, {0, 10'000}), "Requests that may wait for their turn; more get 503"},
    {"connections", kServe, 0, number(serving.connections, {1, 10'000}), "The most that are open at once; more wait to be accepted"},
    {"timeout", kServe, 0, number(serving.timeout, Range<double>{0.1, 3600}),
     "Seconds for a client to send a request, to take its answer, or to stay idle"},
    {"max_body", kServe, 0, number(serving.max_body, Range<double>{0.001, 1000}), "Megabytes of one request"},
    {"max_imgsz", kServe, 0, number(serving.max_imgsz, kSide), "The longest side that a request may ask for"},
    {"against", kCompare, 0, path(comparing.against), "The second model, in any format; by default the first again"},
    {"against_backend", kCompare, 0, custom(comparing.backend, &Value::text, "str"), "The second model's back end; by default the first's"},
    {"against_device", kCompare, 0, custom(comparing.device, &Value::text, "str"), "Likewise its device"},
    {"against_quantize", kCompare, 0, custom(comparing.quantize, read_bits, "int | str"), "Likewise its bits: 32, 16, or 8 with calibrate"},
    {"tolerance", kCompare, 0, number(comparing.tolerance, Range<double>{0, 1}), "Above this mean difference they disagree, and the exit status is 3"},
    {"source", kRuns, neutral, custom(settings.sources, read_sources, "PathLike"),
     "A picture, video, folder, glob, .txt, .csv or .streams list, URL, or camera's number"},
    {"source", kCompare, neutral, custom(settings.sources, read_sources, "PathLike"), "A picture, video, folder, glob or list"},
    {"source", kBench, neutral, custom(settings.sources, read_sources, "PathLike"),
     "Its first 16 pictures are timed; by default one of the dataset's, or a grey one"},
    {"task", kInfers | kExport | kServe, loads, custom(load.task, [](const Value& value) { return parse_task(value.text()); }, "str"),
     "detect, segment, pose, obb, classify, semantic, depth, ocr or embed, for a model that does not say"},
    {"data", kRuns | kCompare | kServe, loads | names_file, path(load.data), "A dataset's YAML, for a model without class names"},
    {"data", kExport, loads | names_file, path(load.data),
     "With quantize=8: a dataset, folder or video to calibrate on. A YAML also names classes that lack names"},
    {"data", kVal | kBench, 0, path(val.data),
     "A dataset's YAML, a folder or .zip with one, or COCO's JSON; for classify, with SPLIT/CLASS/ folders"},
    {"images", kVal | kBench, 0, path(val.reading.images), "For COCO's JSON: the folder of its pictures, if that is not beside it"},
    {"by_name", kVal | kBench, 0, flag(val.reading.by_name), "Match the dataset's classes with the model's by name; True for COCO's JSON"},
    {"split", kVal | kBench, 0, text(val.reading.split), "The part of the dataset: val, test or train"},
    {"recipe", kInfers | kExport | kServe, loads, custom(load.recipe, &Value::spelling, "str | Mapping[str, object]"),
     "How pictures are prepared, for a model that does not say: imagenet, ultralytics or a map"},
    {"cfg", kAll | kServe, neutral, path(settings.cfg), "A YAML file of keys, which those on the command line override"},

    {"format", kExport, 0, custom(exporting.format, read_format, "str").or_else("onnx"),
     "onnx, openvino, engine for TensorRT, or triton for a model repository"},
    {"output", kExport, owns_comma, path(exporting.output),
     "The file or folder to write; by default beside the model, as NAME.onnx, NAME_openvino_model and so on"},
    {"imgsz", kExport, 0, size(exporting.imgsz, kSide), "One side, or height,width; by default the model's own"},
    {"batch", kExport, 0, number(exporting.batch, kBatch).or_else(1),
     "Pictures for each inference; for a dynamic engine or Triton model, the most"},
    {"dynamic", kExport, 0, flag(exporting.dynamic), "Leave the batch, height and width open"},
    {"nms", kExport, 0, flag(load.nms), "True puts NMS into the graph; False takes the NMS-free head"},
    {"conf", kExport, 0, number(exporting.rows.conf, kFraction), "With nms=True: detections must score above this"},
    {"iou", kExport, 0, number(exporting.rows.iou, kFraction), "With nms=True: above this overlap the weaker box of a class goes"},
    {"max_det", kExport, 0, number(exporting.rows.max_det, {1, kLabel.highest}), "With nms=True or False: the rows of the output"},
    {"agnostic_nms", kExport, 0, flag(exporting.rows.agnostic),
     "With nms=True or False: a box has one class, and suppresses those of all"},
    {"opset", kExport, 0, number(exporting.opset, {kOldestExportOpset, kNewestExportOpset}).or_else(kUsualOpset),
     "ONNX's operator set; an ONNX file keeps its own by default"},
    {"quantize", kExport, 0, custom(exporting.quantize, read_bits, "int | str").or_else(exporting.quantize),
     "16 stores the weights in fp16, and 8 calibrates on data; the input and outputs stay fp32"},
    {"calibrate", kExport, owns_comma, path(exporting.calibrate), "With quantize=8: in place of data, as for predict"},
    {"tensorrt", kExport, 0, choice(exporting.tensorrt, tensorrt::kReleaseNames),
     "For onnx: rewrite the graph for TensorRT 8.6, 10, 11 or rtx"},
    {"device", kExport, 0, text(load.device).or_else(0), "For engine: the GPU's number, or dla:N"},
    {"workspace", kExport, 0, custom(exporting.engine.workspace, read_gibibytes, "float"),
     "For engine: the GiB that a layer may use as it runs; by default all"},
    {"min_shapes", kExport, 0, shapes(exporting.engine, &ShapeRange::least),
     "For engine: the least shape of each open input, as in images:1x3x32x32"},
    {"opt_shapes", kExport, 0, shapes(exporting.engine, &ShapeRange::usual), "For engine: the shapes that it is tuned for"},
    {"max_shapes", kExport, 0, shapes(exporting.engine, &ShapeRange::most), "For engine: the largest shapes"},
    {"simplify", kExport, 0, as_switch(ignored("bool"))},

    {"conf", bit(Mode::predict) | kServe, calls, thresholds(predict).or_else(kUsual.conf),
     "Detections must score above this; or a map, such as {person: 0.5, '*': 0.25}"},
    {"conf", kBench, 0, number(predict.conf, kFraction).or_else(kUsual.conf), "Detections must score above this"},
    {"conf", kCompare, 0, number(predict.conf, kFraction).or_else(kUsual.conf), "A detection counts if it scores above this in either model"},
    {"conf", kTrack, calls, thresholds(predict).or_else(kTrackingConf),
     "Detections must score above this; weak ones continue tracks"},
    {"conf", kVal, 0, number(predict.conf, kFraction).or_else(kValConf), "Detections must score above this; for obb 0.01"},
    {"iou", kInfers | kServe, calls, number(predict.iou, kFraction).or_else(kUsual.iou), "Above this overlap the weaker box of a class goes"},
    {"max_det", kRuns | kBench | kCompare | kServe, calls, number(predict.max_det, kCount).or_else(kUsual.max_det), "The most detections in a picture"},
    {"max_det", kVal, 0, number(predict.max_det, kCount).or_else(kUsual.max_det),
     "The most detections in a picture; the default is raised to the most labels in one"},
    {"classes", kRuns | kCompare | kServe, calls, classes(predict.classes, predict.class_names), "Keep only these, such as 0,2 or person,car"},
    {"classes", kVal, 0, classes(val.scoring.classes, val.class_names), "Score only these, such as 0,2 or person,car"},
    {"agnostic_nms", kRuns | kVal | kCompare | kServe, calls, flag(predict.agnostic_nms).or_else(false), "Boxes of different classes suppress each other too"},
    {"retina_masks", kRuns | kServe, calls, flag(predict.retina_masks), "Compute masks at the picture's own size"},
    {"nms", kInfers | kInspect | kServe, loads | unsets, flag(load.nms),
     "False takes a checkpoint's NMS-free head; an export has the one it was made with"},
    {"augment", kRuns | kVal | kServe, calls, flag(predict.augment), "Also look at the picture smaller and mirrored, with a detection checkpoint"},
    {"embed", kRuns | kServe, calls, as_switch(custom(predict.embed, read_layers, "bool | int | Sequence[int]")),
     "True gives the feature vector before the head; or these layers of a checkpoint"},
    {"visualize", kRuns, neutral, flag(predict.visualize), "Save a picture of the feature maps of each layer of a checkpoint"},
    {"visualize", kVal, 0, flag(val.scoring.keeps_verdicts), "Draw the hits, misses and false boxes of the worst pictures"},
    {"imgsz", kInfers | kInspect | kServe, calls, size(predict.imgsz, kSide), "One side, or height,width; by default the model's own"},
    {"rect", kInfers | kServe, calls, flag(predict.rect).or_else(true),
     "Pad only up to the stride; a fixed-size export does so only if this is given"},
    {"batch", kRuns | kBench, calls, number(predict.batch, kBatch), "Pictures for each inference"},
    {"batch", kVal, 0, number(val.batch, kBatch), "Pictures that share one padding, which changes the metrics a little"},
    {"vid_stride", kRuns | kCompare, calls, number(predict.vid_stride, kCount), "Take every nth frame of a video"},
    {"duration", kRuns, calls, number(predict.duration, kDuration), "Seconds after which live streams end, or each video does"},
    {"stream_buffer", kRuns, calls | neutral, flag(predict.stream_buffer),
     "A live stream keeps up to 30 frames and then waits, and not just the newest"},
    {"stream_timeout", kRuns, calls | neutral, number(predict.stream_timeout, kStreamTimeout),
     "Seconds without a frame after which a live stream is connected again"},
    {"tile", kRuns | kServe, calls, size(predict.tile, kTile), "Also look at each part of this size, for small objects: one side, or height,width"},
    {"tile_overlap", kRuns | kServe, calls, number(predict.tile_overlap, kTileOverlap), "The least part of a tile's side that its neighbour shares"},
    {"blur", kRuns | kServe, calls, as_switch(custom(predict.blur, read_blur, "bool | str")).or_else(false),
     "Hide what is found, by its mask or else its box, and draw nothing; box hides whole boxes"},
    {"zones", kRuns, 0, zones(settings), "Count in lines and areas: a YAML file, or a map such as {gate: [(400, 0), (400, 480)]}"},

    {"tracker", kTrack, calls | names_file, path(settings.tracker_file).or_else("tracktrack"),
     "tracktrack, bytetrack, botsort, or a tracker's YAML"},
    {"persist", kTrack, calls, flag(settings.persist).or_else(TrackerOptions().persist),
     "One tracker goes on from each file to the next, as for a folder of frames"},
    {"new_track_thresh", kTrack, calls, of_tracker(settings, "new_track_thresh", "float"),
     "The score that starts a track: 0.7 for tracktrack, and else 0.25"},
    {"track_high_thresh", kTrack, calls, of_tracker(settings, "track_high_thresh", "float"),
     "Detections from this score on are matched first, and may start a track: 0.6 or 0.25"},
    {"track_low_thresh", kTrack, calls, of_tracker(settings, "track_low_thresh", "float"),
     "Those above this one can still continue a track: 0.25 or 0.1"},
    {"match_thresh", kTrack, calls, of_tracker(settings, "match_thresh", "float"),
     "The most that a match may cost, from 0 for the same box to 1: 0.7 or 0.8"},
    {"track_buffer", kTrack, calls, of_tracker(settings, "track_buffer", "int").or_else(TrackerOptions().track_buffer),
     "Frames for which a lost track keeps its id"},
    {"min_track_len", kTrack, calls, of_tracker(settings, "min_track_len", "int").or_else(TrackerOptions().min_track_len),
     "For tracktrack: the detections that confirm a track"},
    {"gmc_method", kTrack, calls | verbatim | any_text, of_tracker(settings, "gmc_method", "str").or_else("sparseOptFlow"),
     "none leaves out the camera's motion, which saves time with a fixed camera"},

    {"single_cls", kVal, 0, flag(val.single_cls).or_else(false), "Count all classes as one; True for a checkpoint that was trained so"},
    {"overlap_mask", kVal, 0, flag(val.scoring.overlap_mask), "A pixel that two labels share belongs to the smaller"},
    {"mask_ratio", kVal, 0, number(val.scoring.mask_ratio, kSide), "By which the labels' masks are shrunk"},
    {"workers", kVal, 0, ignored("int")},  // There are no loaders to count, and scripts for Ultralytics often set it.

    {"recognizer", kRuns | kCompare | kServe, loads | names_file, path(load.recognizer), "For ocr: the model that reads the lines which model= finds"},
    {"orientation", kRuns | kCompare | kServe, loads | names_file, path(load.orientation), "For ocr: a classifier that tells which lines are upside down"},
    {"dictionary", kRuns | kCompare | kExport | kServe, loads | names_file, path(load.dictionary), "For ocr: a file of the recogniser's symbols, one on each line"},
    {"line_height", kRuns | kServe, loads, number(load.line_height, kSide).or_else(""), "For ocr: the height of the recogniser's input; by default its own"},
    {"characters", kRuns | kServe, calls | owns_comma | verbatim | any_text, text(lines.characters), "For ocr: read only these, such as 0123456789"},
    {"limit_type", kRuns | kServe, calls, choice(lines.limit_type, kLimitTypeNames).or_else("max"),
     "For ocr: imgsz is the most for the longer side (max), or the least for the shorter (min)"},
    {"thresh", kRuns | kServe, calls, number(lines.thresh, kFraction).or_else(kUsualText.thresh), "For ocr: a pixel is text above this probability"},
    {"box_thresh", kRuns | kServe, calls, number(lines.box_thresh, kFraction).or_else(kUsualText.box_thresh),
     "For ocr: a line is kept from this mean probability"},
    {"unclip_ratio", kRuns | kServe, calls, number(lines.unclip_ratio, kUnclipRatio).or_else(kUsualText.unclip_ratio),
     "For ocr: how far a line's box reaches beyond its core"},
    {"use_dilation", kRuns | kServe, calls, flag(lines.use_dilation).or_else(kUsualText.use_dilation),
     "For ocr: widen the text's pixels by one before lines are found"},

    {"device", kInfers | kServe, loads | neutral, custom(load.device, &Value::text, "object"),
     "cpu, an NVIDIA GPU's number, dla:N, intel:cpu, intel:gpu, intel:npu, intel:auto, tpu:N or vulkan:N"},
    {"backend", kRuns | kVal | kCompare | kServe, loads | neutral, text(load.backend).or_else("auto"),
     "One that 'tercel checks' lists; auto takes Tercel's own if that can run the model"},
    {"backend", kBench, 0, text(load.backend), "Measure only this one"},
    {"dnn", kRuns | kVal | kServe, loads | neutral, flag(settings.dnn), "The same as backend=opencv"},
    {"speedups", kInfers | kServe, loads | neutral, flag(load.speedups), "False runs the whole graph, and caches only TensorRT engines"},
    {"quantize", kRuns | kVal | kCompare | kServe, loads | unsets, custom(load.quantize, read_bits, "int | str").or_else(load.quantize),
     "16 allows bf16 or fp16, where the device has them; 8 computes in int8, with calibrate"},
    {"calibrate", kRuns | kVal | kCompare | kServe, loads | names_file | owns_comma, path(load.calibrate),
     "With quantize=8: a dataset, folder or video of pictures like those that the model will see"},
    {"quantize", kBench, 0, custom(settings.benchmark_bits, read_bits, "int | str"), "Measure only 32 or 16 bits"},
    {"threads", kInfers | kServe, loads | neutral, number(load.threads, kThreads), "Threads for inference; 0 takes every core"},
    {"performance", kRuns, loads | neutral, choice(predict.performance, kPerformanceNames),
     "latency or throughput; by default throughput for a video or many pictures"},
    {"performance", kServe, loads, choice(predict.performance, kPerformanceNames),
     "latency or throughput; by default a lone request gets every core, and several get one each"},
    {"time", kBench, 0, number(settings.benchmark_seconds, Range<double>{0, 86'400}), "Seconds for each figure of speed"},

    {"jsonl", kRuns, neutral | owns_comma, path(outputs.jsonl), "Write a line of JSON for each picture to this file, or - for standard output"},
    {"csv", kRuns, neutral | owns_comma, path(outputs.csv), "Write a row for each detection to this file, or - for standard output"},
    {"skip_done", kRuns, neutral, flag(outputs.skip_done), "Continue the jsonl file: skip the inputs that it holds, and try its failures again"},
    {"save", kRuns, neutral, flag(save.drawn), "Save pictures and videos with the results drawn; False with jsonl or save_dataset"},
    {"codec", kRuns, neutral, choice(save.codec, kCodecNames).or_else("h264"),
     "Of saved video: h264 in MP4, which patents cover in some countries, or mjpeg in AVI"},
    {"quality", kRuns, neutral, number(save.quality, kQualities), "Of saved video and JPEGs; by default 60 for h264, and else 95"},
    {"split_every", kRuns, neutral, number(save.split_every, kDuration), "Start a new video file after so many seconds"},
    {"save", kCompare, 0, flag(save.drawn), "Save the worst pictures, with both models' results side by side"},
    {"save_frames", kRuns, neutral, flag(save.frames), "Save each drawn frame of a video as a picture"},
    {"save_txt", kRuns | kVal, neutral, flag(save.labels), "Save label files; in predict also PNG maps, for semantic and depth"},
    {"save_conf", kRuns | kVal, neutral, flag(save.label_confidences), "End each line of a label file with its score"},
    {"save_crop", kRuns, neutral, flag(save.crops), "Save each detection as a picture"},
    {"save_text", kRuns, neutral, flag(save.text), "For ocr: save what was read as plain text"},
    {"save_dataset", kRuns, neutral, choice(save.dataset, kDatasetNames), "Save the pictures and their labels as a dataset: yolo or coco"},
    {"save_mot", kTrack, neutral, flag(save.mot), "Save each video's tracks in the MOT Challenge's text format"},
    {"save_json", kVal, 0, flag(val.save_json), "Save the detections in COCO's format, as predictions.json"},
    {"plots", kVal, 0, flag(val.plots), "Save the curves and the confusion matrix"},
    {"project", kInfers, neutral | owns_comma | verbatim, path(outputs.folder.project), "A folder for runs: under runs/TASK, unless it is absolute"},
    {"name", kInfers, neutral | owns_comma | verbatim, path(outputs.folder.name), "This run's folder; a name that is taken gets -2, -3 and so on"},
    {"exist_ok", kInfers, neutral, flag(outputs.folder.exist_ok), "Write into the folder even if it exists"},
    {"save_dir", kInfers, neutral | owns_comma, path(outputs.folder.save_dir), "Write into exactly this folder"},
    {"show", kRuns, neutral, flag(outputs.show), "Show the drawn results in a window; Q or Escape ends the run"},
    {"show_boxes", kRuns | kServe, calls | neutral, flag(save.drawing.boxes), "Draw boxes and their labels"},
    {"show_labels", kRuns | kServe, calls | neutral, flag(save.drawing.labels), "Draw labels"},
    {"show_conf", kRuns | kServe, calls | neutral, flag(save.drawing.confidences), "Put scores in the labels"},
    {"line_width", kRuns | kServe, calls | neutral, number(save.drawing.line_width, {1, kWidestLine}),
     "In pixels, and text grows with it; by default it suits the picture"},
    {"keep_image", kRuns, calls | neutral, flag(predict.keep_image)},  // For the C API. The other fronts know when they need it.
    {"verbose", kRuns, neutral, flag(outputs.verbose), "Print a line for each picture"},
    {"verbose", kVal, 0, flag(outputs.verbose), "Print a row for each class"},
    {"verbose", kBench, 0, as_switch(ignored("bool"))},
    {"format", kServe, calls, choice(answer.form, kAnswerNames).or_else("json"), "json, or the drawn picture as jpg or png"},
    {"normalize", kServe, calls, flag(answer.normalize), "Give coordinates as parts of the picture's sides"},
    {"decimals", kServe, calls, number(answer.decimals, {0, 10}), "Of the numbers in the results"},
    {"bits", kServe, calls, custom(answer.depth_bits, read_depth_bits, "Literal[8, 12, 16]").or_else(answer.depth_bits), "Of a depth map: 8, 12 or 16"},
    {"verbose", kServe, 0, flag(outputs.verbose), "Print a line for each request"},
    {"layers", kBench, 0, flag(settings.benchmark_layers),
     "Time each layer of Tercel's own back end, in place of comparing the back ends"},
    {"json", kBench | kInspect | kCompare, 0, flag(settings.json), "Print JSON in place of the table"},
  };
  // clang-format on
}

std::span<const Key> keys_of(Mode mode) {
  static std::array<Settings, kModeNames.size()> defaults;
  static const auto by_mode = [] {
    std::array<std::vector<Key>, kModeNames.size()> all;
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = keys_for(defaults[i] = Settings::of(static_cast<Mode>(i)));
      std::erase_if(all[i], [&](const Key& key) { return !key.is_in(static_cast<Mode>(i)); });
    }
    return all;
  }();
  return by_mode.at(static_cast<std::size_t>(mode));
}

const Key* find_key(std::string_view name, Mode mode) {
  const std::span keys = keys_of(mode);
  const auto found = std::ranges::find(keys, name, &Key::name);
  return found == keys.end() ? nullptr : &*found;
}

const Key* find_key(std::string_view name) {
  const Key* key = nullptr;
  for (std::size_t i = 0; i < kModeNames.size() && key == nullptr; ++i) key = find_key(name, static_cast<Mode>(i));
  return key;
}

bool key_has(std::string_view name, Key::Flag flag) {
  const Key* key = find_key(name);
  return key != nullptr && key->has(flag);
}

std::string describe_keys(Mode mode) {
  std::string lines;
  for (const Key& key : keys_of(mode)) {
    if (key.help.empty() || (mode == Mode::track && key.is_in(Mode::predict))) continue;
    const std::string range = key.field.range.empty() ? "" : fmt::format(" ({})", key.field.range);
    lines += fmt::format("  {:<19} {}{}\n", fmt::format("{}={}", key.name, key.field.usual), key.help, range);
  }
  return lines;
}

}  // namespace tercel
