#include "bindings/call.h"

#include <nanobind/stl/optional.h>

#include "base/pixels.h"
#include "bindings/bindings.h"
#include "bindings/parts.h"
#include "load/model_parts.h"

namespace tercel::python {
namespace {

/// As `orig_img` has it: BGR, unless the model is grey or multispectral.
Image as_returned(const Image& image, PixelFormat colors) {
  const bool stays =
      image.empty() || image.format() == PixelFormat::bgr || image.format() == colors || colors == PixelFormat::bands;
  return stays && image.format() != PixelFormat::rgb ? image : copy_as_bgr(image);
}

/// By the names of the members of `Results`.
nb::dict describe_frame(const VideoFrame& frame) {
  nb::dict facts;
  facts["time"] = frame.time;
  facts["fps"] = 1.0 * frame.rate.numerator / frame.rate.denominator;
  facts["dropped"] = frame.arrival.value_or(Arrival()).dropped;
  facts["gap"] = frame.arrival.value_or(Arrival()).gap;
  facts["_own_time"] = frame.own_time();
  facts["_pixel_aspect"] = frame.pixel_aspect;
  return facts;
}

}  // namespace

Renamed to_renamed(const nb::dict& new_names) {
  Renamed renamed;
  for (const auto& [label, name] : new_names)
    renamed[nb::cast<std::size_t>(label)] = to_string(nb::cast<nb::bytes>(name));
  return renamed;
}

std::vector<std::string> names_of(const Model& model, const Renamed& renamed) {
  std::vector<std::string> names = model.names();
  for (const auto& [label, name] : renamed) names.at(label) = name;
  return names;
}

PythonCall::PythonCall(Session& session, Mode mode, const nb::dict& keys, CallSource source, bool keeps_errors,
                       const nb::dict& new_names)
    : source_(std::move(source)), keeps_errors_(keeps_errors) {
  const Arguments given = to_arguments(keys);
  const Renamed renamed = to_renamed(new_names);
  without_gil(
      [&] {
        const auto begin = [&] { start(session, mode, checked_arguments(given), renamed); };
        const bool is_quick = source_.locations().empty() && parts_of(session.current().model).first().is_compiled();
        is_quick ? begin() : channel_.interruptibly(begin);
      },
      Threads::may_start, channel_);
}

void PythonCall::start(Session& session, Mode mode, const Arguments& keys, Renamed renamed) {
  Console& console = channel_.console();
  const Model before = session.current().model;
  const Session::Loaded loaded = session.after(keys, console);
  const Model& model = loaded.model;
  Settings settings = read_settings(Session::over_kept(keys, loaded.kept, mode), mode, console, Caller::program);
  source_.find_files(keeps_errors_);
  settings.sources = source_.locations();
  settings.predict.keep_image = true;
  settings.predict.performance = performance_for(source_.inputs(), settings.predict);

  if (!renamed.empty() && (model.task() != before.task() || model.names() != before.names())) renamed.clear();
  Call call(model, {.predict = settings.predict,
                    .tracker = settings.tracker,
                    .planes = source_.planes(),
                    .names = renamed.empty() ? std::vector<std::string>() : names_of(model, renamed)});
  session.keep(loaded);
  if (settings.tracker) call.options.trackers = session.trackers_for(*settings.tracker);

  task_ = model.task();
  head_ = call.first().info().head;
  colors_ = call.first().recipe.colors;
  names_ = names_of(model, renamed);
  if (!renamed.empty()) settings.job["names"] = fmt::format("{}", fmt::join(names_, ","));
  writes_jsonl_ = !settings.outputs.jsonl.empty();

  std::vector<Input> inputs = source_.take_inputs(call.first().recipe);
  const std::size_t count = inputs.size();
  is_inline_ = call.options.is_inline = count == 1 && inputs.front().image() != nullptr && !settings.predict.tile;
  Prediction prediction = session.start(std::move(call), std::move(settings), std::move(inputs), console);
  driver_.reset(prediction.driver.release());
  folder_ = prediction.folder;
  pending_ = std::move(prediction.pending);
  has_delivered_ = pending_.size() < count;  // In an earlier run.
}

nb::object PythonCall::next(bool waits) {
  if (!driver_) return nb::none();
  std::optional<Result> result;
  without_gil(
      [&] {
        do {
          const auto receive = [&] { result = driver_->receive(); };
          is_inline_ ? receive() : channel_.interruptibly(receive);
          if (!result) return finish();
          if (result->frame && result->frame->arrival) source_.origin_of(pending_[result->input]).must_succeed = false;
          waiting_ = waits && !result->error ? result : std::nullopt;
        } while (!waiting_ && !deliver(*result));
        result->image = as_returned(result->image, colors_);
      },
      Threads::may_start, channel_);
  if (!result) return nb::none();
  note_that_pictures_ran();
  return describe(*std::move(result));
}

bool PythonCall::deliver(Result& result) {
  const bool raises = !keeps_errors_ && source_.origin_of(pending_[result.input]).must_succeed;
  if (!result.error || (keeps_errors_ ? writes_jsonl_ : !raises)) {
    Image image = result.image;
    result = driver_->deliver(std::move(result), names_);
    result.image = std::move(image);
  }
  if (result.error && raises) throw Error(*result.error);
  const bool is_passed_over = result.error && !keeps_errors_;
  if (is_passed_over) passed_over_ = result.error;
  has_delivered_ = has_delivered_ || !is_passed_over;
  return !is_passed_over;
}

void PythonCall::finish() {
  const Owned<Driver> driver = std::move(driver_);
  if (passed_over_ && !has_delivered_) {  // Every input has failed.
    driver->close();
    throw Error(*passed_over_);
  }
  driver->finish();
}

void PythonCall::publish(const Snapshot* changed) {
  if (!driver_ || !waiting_) return;
  without_gil(
      [&] {
        const Result result = changed == nullptr ? driver_->deliver(*waiting_, names_)
                                                 : driver_->deliver(changed->in_place_of(*waiting_), changed->names);
        if (result.error) throw Error(*result.error);
        has_delivered_ = true;
      },
      Threads::in_use, channel_);
}

void PythonCall::close() {
  if (!driver_ || driver_.get_deleter().is_inherited()) return;
  channel_.stop().request_stop();
  without_gil([&] { std::exchange(driver_, nullptr)->close(); }, Threads::may_start, channel_);
}

nb::dict PythonCall::describe(Result result) {
  nb::dict facts;
  facts["path"] = to_path(result.path);
  facts["item"] = source_.origin_of(pending_[result.input]).item;
  facts["error"] = result.error ? to_exception(*result.error) : nb::none();
  facts["frame"] = result.frame ? std::optional(result.frame->number) : std::nullopt;
  facts["video"] = result.frame && !is_page(*result.frame) ? nb::object(describe_frame(*result.frame)) : nb::none();
  if (result.error) return facts;
  facts["truncated"] = result.truncated;
  facts["speed"] = to_speeds(result.speed);
  facts["geometry"] = nb::cast(result.geometry, nb::rv_policy::copy);
  facts["picture"] = result.image.owns_pixels() ? to_array(result.image) : nb::none();  // Or it is the caller's array.
  facts["parts"] = to_parts(std::move(result), task_, head_);
  return facts;
}

}  // namespace tercel::python
