#include "modes/call.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/pixels.h"
#include "media/files.h"

namespace tercel {
namespace {

/// Four channels are bands only for a model that takes bands.
Image to_image(const LentPixels& pixels, const Recipe& recipe) {
  const int channels = pixels.channels;
  if (channels == 1) return Image::from_array(pixels.first, pixels.size, PixelFormat::gray, pixels.strides);
  if (recipe.colors != PixelFormat::bands) {
    if (channels != 3 && channels != 4)
      fail(ErrorKind::argument, "the array has {} channels, and the model takes 1, 3 or 4", channels);
    const auto formats =
        pixels.is_rgb ? std::pair(PixelFormat::rgb, PixelFormat::rgba) : std::pair(PixelFormat::bgr, PixelFormat::bgra);
    return Image::from_array(pixels.first, pixels.size, channels == 3 ? formats.first : formats.second, pixels.strides);
  }
  Image bands = Image::with_bands(pixels.size, channels);
  const auto [row, pixel, channel] = pixels.strides;
  for (int y = 0; y < bands.height(); ++y) {
    std::uint8_t* target = bands.mutable_row(y);
    for (int x = 0; x < bands.width(); ++x) {
      for (int c = 0; c < channels; ++c) *target++ = pixels.first[y * row + x * pixel + c * channel];
    }
  }
  return bands;
}

/// Only to be drawn on and returned. It truncates, as Ultralytics does.
Image to_image(const Tensor& planes, const Recipe& recipe) {
  std::vector<std::uint8_t> levels(planes.count());
  std::ranges::transform(planes.elements<const float>(), levels.begin(), [](float value) {
    return static_cast<std::uint8_t>(value > 0 ? std::min(value, 1.0F) * 255 : 0);
  });
  const Size size{static_cast<int>(planes.shape()[2]), static_cast<int>(planes.shape()[1])};
  const Strides strides{size.width, 1, std::ptrdiff_t{size.width} * size.height};
  return to_image({levels.data(), size, static_cast<int>(planes.shape()[0]), strides, true}, recipe).clone();
}

}  // namespace

Call::Call(PredictSettings settings, Pictures pictures, Console& console, std::stop_token stop)
    : settings_(std::move(settings)), pictures_(std::move(pictures)), console_(console) {
  settings_.predict.keep_image = true;
  settings_.predict.stop = std::move(stop);
  for (std::size_t item = 0; item < pictures_.items.size(); ++item) {
    auto& given = pictures_.items[item];
    if (const auto* location = std::get_if<std::string>(&given)) {
      add(item, *location);
      continue;
    }
    auto* bytes = std::get_if<Bytes>(&given);
    inputs_.push_back(bytes != nullptr ? Input(std::move(*bytes)) : Input(Image()));  // Until the model is known.
    origins_.push_back({item});
  }
}

void Call::add(std::size_t item, const std::string& location) {
  std::vector<Input> found;
  try {
    found = find_inputs(location, item + 1);
  } catch (const Error&) {
    if (!pictures_.keeps_errors) throw;
    found = {location};  // It fails in its turn.
  }
  for (Input& input : found) {
    const bool is_named =
        found.size() == 1 && (input.name() == location || FileIdentity::of(input.name()) == FileIdentity::of(location));
    origins_.push_back({item, is_named && !input.is_stream()});
    inputs_.push_back(std::move(input));
  }
  settings_.sources.push_back(location);
}

void Call::rename(const Renamed& renamed) {
  names_ = predictors_->names();
  if (renamed.empty()) return;
  own_names_.assign(names_.begin(), names_.end());
  for (const auto& [label, name] : renamed) own_names_.at(label) = name;
  names_ = own_names_;
  settings_.job["names"] = fmt::format("{}", fmt::join(names_, ","));
}

Performance Call::performance() const {
  constexpr std::size_t kWorthCompilingFor = 8;  // Pictures. Fewer share the program that single ones use.
  const auto is_video = [](const Input& input) { return is_video_name(input.name()); };
  const bool are_many =
      inputs_.size() >= kWorthCompilingFor || std::ranges::any_of(inputs_, is_video) || settings_.predict.stream_buffer;
  return settings_.performance.value_or(are_many ? Performance::throughput : Performance::latency);
}

void Call::start(std::shared_ptr<const Predictors> predictors, const std::shared_ptr<Trackers>& trackers,
                 const Renamed& renamed, const fs::path& folder, std::shared_ptr<EarlierCalls> earlier) {
  earlier_ = std::move(earlier);
  predictors_ = std::move(predictors);
  rename(renamed);
  const Tensor& planes = pictures_.planes;
  Work work = predictors_->plan(settings_.predict, trackers, trackers && settings_.tracker->persist, planes);
  const Recipe& recipe = predictors_->first().info().recipe;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (const auto* pixels = std::get_if<LentPixels>(&pictures_.items[origins_[i].item]))
      inputs_[i] = Input(to_image(*pixels, recipe), pixels->name);
  }
  for (std::int64_t i = 0; planes.count() > 0 && i < planes.shape()[0]; ++i) {
    inputs_.emplace_back(to_image(planes[i], recipe));
    origins_.emplace_back();
  }

  if (!folder.empty()) settings_.folder.save_dir = folder;
  publisher_.emplace(settings_, *predictors_, inputs_, console_, earlier_.get());
  origins_ = publisher_->pending(std::move(origins_));
  has_delivered_ = origins_.size() < inputs_.size();  // In an earlier run.
  inputs_ = publisher_->pending(std::move(inputs_));
  if (inputs_.size() == 1 && inputs_.front().image() != nullptr && !pictures_.keeps_errors && !settings_.predict.tile) {
    single_ = std::move(work);
  } else {
    run_.emplace(std::move(work), inputs_);
  }
  watch_.lap();
}

std::optional<Result> Call::receive() {
  if (publisher_->is_dismissed()) return std::nullopt;
  if (run_) return run_->next();
  const std::optional<Work> work = std::exchange(single_, std::nullopt);
  if (!work) return std::nullopt;
  Result result = run_one(*work, inputs_.front());
  if (work->finish_in_order) work->finish_in_order(result);
  return result;
}

std::optional<Result> Call::publish(Result result) {
  Image image = result.image;
  Rendered rendered = render(std::move(result), names_, settings_.save);
  const std::optional<Error>& error = rendered.result.error;
  const bool must_succeed = note_origin(rendered.result);
  if (error && must_succeed && !pictures_.keeps_errors) throw Error(*error);
  if (!error || !pictures_.keeps_errors || !settings_.jsonl.empty()) publisher_->publish(rendered);
  if (error && !pictures_.keeps_errors) {
    passed_over_ = error;
    return std::nullopt;
  }
  has_delivered_ = true;
  rendered.result.image = std::move(image);
  return preview(std::move(rendered.result));
}

bool Call::note_origin(const Result& result) {
  bool& must_succeed = origins_.at(result.input).must_succeed;
  if (result.frame && result.frame->arrival) must_succeed = false;  // A URL that has turned out to be a stream.
  return must_succeed;
}

Result Call::preview(Result result) const {
  const Image& image = result.image;
  const PixelFormat colors = predictors_->first().info().recipe.colors;
  const bool stays =
      image.empty() || image.format() == PixelFormat::bgr || image.format() == colors || colors == PixelFormat::bands;
  if (!stays || image.format() == PixelFormat::rgb) result.image = copy_as_bgr(image);
  return result;
}

void Call::publish_changed(Result result, Names names) {
  note_origin(result);
  const Rendered rendered = render(std::move(result), names.empty() ? names_ : names, settings_.save);
  if (rendered.result.error) throw Error(*rendered.result.error);
  publisher_->publish(rendered);
  has_delivered_ = true;
}

void Call::finish() {
  close();
  if (passed_over_ && !has_delivered_) throw Error(*passed_over_);
  publisher_->finish(watch_.elapsed() / 1000);
}

void Call::close() {
  run_.reset();
  single_.reset();
  publisher_->close();
}

}  // namespace tercel
