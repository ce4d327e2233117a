#include "predict/call.h"

#include "base/log.h"
#include "base/stopwatch.h"
#include "load/model_parts.h"
#include "predict/validation.h"
#include "spec/class_names.h"
#include "spec/ranges.h"
#include "spec/task.h"
#include "tasks/nms.h"

namespace tercel {
namespace {

/// For a detector whose boxes a recogniser then reads.
PredictOptions detector_options(const ModelInfo& detector, PredictOptions options) {
  constexpr int kSmallestSide = 64;  // Of a picture that is not shrunk.
  options.conf.reset();
  options.text.characters.clear();
  options.keep_image = true;
  if (detector.text_rules.keeps_size && follows_picture(detector.recipe.fit) && !options.imgsz &&
      options.text.limit_type != LimitType::max) {
    options.imgsz = {kSmallestSide, kSmallestSide};
    options.text.limit_type = LimitType::min;
  }
  return options;
}

/// For a detector whose boxes a tracker then follows.
PredictOptions tracking_options(PredictOptions options, const TrackerOptions& tracker) {
  options.conf = options.conf.value_or(kTrackingConf);
  options.keep_image |= tracker.camera_motion && tracker.type != TrackerType::bytetrack;
  options.keep_suppressed |= tracker.type == TrackerType::tracktrack;
  return options;
}

void plan_blur(PredictOptions& options, Task task) {
  if (!finds_objects(task))
    fail(ErrorKind::argument, "blur hides objects, and the task {} finds none", to_string(task));
  if (!options.embed.empty() || options.visualize)
    fail(ErrorKind::argument, "blur cannot hide what {} shows", options.visualize ? "visualize" : "embed");
  options.max_det = options.max_det.value_or(static_cast<int>(kMostCandidates));
}

void add_class_conf(const PredictOptions& options, std::span<const std::string> names, Step& step) {
  const Task task = step.info().head.task;
  if (!finds_objects(task) || task == Task::ocr)
    fail(ErrorKind::argument, "conf is one number for the task {}", to_string(task));
  Selection& selection = step.selection;
  selection.class_conf.assign(names.size(), selection.conf);
  for (const auto& [name, conf] : options.class_conf) {
    for (const int label :
         concerning("conf", ErrorKind::argument, [&, &wanted = name] { return labels_named(wanted, names); }))
      selection.class_conf[label] = in_range("conf", conf, ranges::kFraction);
  }
  selection.conf = std::ranges::min(selection.class_conf);
}

Step plan_main(const Stage& stage, const CallOptions& call, bool is_for_ocr) {
  PredictOptions options = call.predict;
  if (is_for_ocr) options = detector_options(stage.info(), options);
  if (call.trackers) options = tracking_options(options, call.trackers->options());
  if (call.planes.count() > 0) return plan_planes(stage, call.planes, options, Use::without_transforms);
  if (call.purpose == Purpose::prediction) return plan_step(stage, options);

  options.batch = 1;  // In validation the batch decides only the padding: single pictures side by side are faster.
  Step step = plan_step(stage, options, Use::without_transforms);
  step.selection.purpose = call.purpose;
  step.may_suggest_rect = false;
  return step;
}

ReadOptions plan_reading(const Call& call) {
  const PredictOptions& options = call.options.predict;
  const PixelFormat colors = call.first().recipe.colors;
  const bool is_for_text = call.first().info().head.task == Task::ocr;
  const PixelFormat decoded = colors == PixelFormat::rgb ? PixelFormat::bgr : colors;
  in_range("duration", options.duration.value_or(1), ranges::kDuration);
  return {.format = is_for_text && colors != PixelFormat::bands ? PixelFormat::bgra : decoded,
          .vid_stride = in_range("vid_stride", options.vid_stride, ranges::kCount),
          .stop = options.stop,
          .stream_buffer = options.stream_buffer,
          .stream_timeout =
              std::chrono::duration<double>(in_range("stream_timeout", options.stream_timeout, ranges::kStreamTimeout)),
          .reads_pages = is_for_text || call.recognizer,
          .reads_videos = call.options.purpose == Purpose::prediction,  // A dataset has one set of labels a file.
          .duration = options.duration};
}

}  // namespace

Call::Call(Model called, CallOptions given) : model(std::move(called)), options(std::move(given)) {
  PredictOptions& predict = options.predict;
  const WarningScope scope(predict.on_warning);
  predict.on_warning = WarningScope::current();  // Without one of its own, the workers report to the caller's.
  const ModelParts& parts = parts_of(model);
  for (const Stage* stage : parts.stages()) stage->network({predict.performance});
  parts.check();

  const Task task = model.task();
  if (options.tracker && (!finds_objects(task) || task == Task::ocr)) {
    fail(ErrorKind::argument, "track is for detect, segment, pose and obb, and this model's task is {}",
         to_string(task));
  }
  if (options.tracker && !options.trackers) options.trackers = std::make_shared<Trackers>(*options.tracker);
  const std::span<const std::string> names = options.names.empty() ? model.names() : options.names;
  if (!predict.class_names.empty())
    predict.classes = with_named(predict.classes.value_or(std::vector<int>()), predict.class_names, names);
  if (predict.blur != Blur::none) plan_blur(predict, task);
  if (parts.recognizer) {
    if (options.planes.count() > 0) fail(ErrorKind::argument, "ocr takes pictures, and not a tensor");
    PredictOptions for_lines{.stop = predict.stop, .performance = predict.performance};
    if (parts.orientation) orientation = plan_step(*parts.orientation, for_lines);
    for_lines.conf = predict.conf.value_or(parts.main ? parts.main->info().text_rules.line_conf : 0);
    for_lines.text.characters = predict.text.characters;
    recognizer = plan_step(*parts.recognizer, for_lines);
  }
  if (parts.main) main = plan_main(*parts.main, options, recognizer.has_value());
  if (!predict.class_conf.empty()) add_class_conf(predict, names, main ? *main : recognizer.value());
  if (options.purpose != Purpose::prediction)
    canvases = plan_canvases(first(), options.dataset, in_range("batch", predict.batch, ranges::kBatch));
  reading = plan_reading(*this);
}

void track(const Call& call, Result& result) {
  const CallOptions& options = call.options;
  if (!options.tracker || result.error) return;
  const Stopwatch watch;
  options.trackers->update(result, options.tracker->persist,
                           options.predict.keep_image ? options.predict.blur : Blur::none);
  result.speed.postprocess += watch.elapsed();
  if (!options.predict.keep_image) result.image = {};
  if (!options.predict.keep_suppressed) result.suppressed = {};
}

}  // namespace tercel
