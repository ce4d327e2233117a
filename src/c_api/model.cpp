#include "c_api/guard.h"
#include "media/files.h"
#include "modes/modes.h"

namespace tercel {
namespace {

// The enums are cast to each other.
static_assert(TERCEL_ERROR_INTERNAL == static_cast<int>(ErrorKind::internal));

Arguments read_options(const char* const* options) {
  std::vector<std::string> words;
  for (; options != nullptr && *options != nullptr; ++options) words.emplace_back(*options);
  return parse_arguments(words);
}

Settings call_settings(const tercel_model* model, const char* const* options, Mode mode) {
  Settings settings = read_settings(read_options(options), mode, Caller::loaded_model);
  settings.predict.performance = required(model, "model")->performance;
  return settings;
}

tercel_style style_of(const Settings& settings) {
  return {settings.outputs.save.drawing, settings.outputs.save.is_blurred};
}

std::unique_ptr<tercel_result> predict_one(const tercel_model* model, Input picture, const char* const* options,
                                           bool keeps_image = false) {
  Settings settings = call_settings(model, options, Mode::predict);
  settings.predict.keep_image |= keeps_image;
  return std::make_unique<tercel_result>(model->model, model->model.predict_one(std::move(picture), settings.predict),
                                         style_of(settings));
}

std::unique_ptr<tercel_results> start(const tercel_model* model, const char* source, const char* const* options,
                                      Mode mode) {
  Settings settings = call_settings(model, options, mode);
  std::vector<Input> inputs = find_inputs(required(source, "source"));
  const std::stop_source stop;
  settings.predict.stop = stop.get_token();
  settings.predict.performance = performance_for(inputs, settings.predict);
  Results results = settings.tracker ? model->model.track(std::move(inputs), settings.predict, *settings.tracker)
                                     : model->model.predict(std::move(inputs), settings.predict);
  return std::make_unique<tercel_results>(tercel_results{model->model, style_of(settings), stop, std::move(results)});
}

}  // namespace
}  // namespace tercel

using namespace tercel;

const char* tercel_version() { return TERCEL_VERSION; }

const char* tercel_error_message(const tercel_error* error) { return error->error.what(); }

tercel_error_kind tercel_error_get_kind(const tercel_error* error) {
  return static_cast<tercel_error_kind>(error->error.kind());
}

tercel_error* tercel_model_load(const char* location, const char* const* options, tercel_model** model) {
  return give(model, [&] {
    Arguments arguments = read_options(options);
    arguments.insert_or_assign("model", Value::scalar(required(location, "location")));
    if (*location == '\0' && !arguments.contains("recognizer")) fail(ErrorKind::argument, "the location is empty");
    const Settings settings = read_settings(arguments, Mode::predict, Caller::loader);
    return std::make_unique<tercel_model>(
        tercel_model{Model::load(settings.model, settings.load), settings.predict.performance});
  });
}

// The names of the tasks are literals, and so end with a NUL.
const char* tercel_model_task(const tercel_model* model) {
  return to_string(model->model.task()).data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
}

size_t tercel_model_class_count(const tercel_model* model) { return model->model.names().size(); }

const char* tercel_model_class_name(const tercel_model* model, int label) {
  const Names names = model->model.names();
  return label >= 0 && label < std::ssize(names) ? names[label].c_str() : nullptr;
}

tercel_error* tercel_predict_pixels(const tercel_model* model, const uint8_t* pixels, int width, int height,
                                    tercel_pixel_format format, ptrdiff_t row_stride, const char* const* options,
                                    tercel_result** result) {
  return give(result,
              [&] { return predict_one(model, view_of(pixels, {width, height}, format, row_stride), options); });
}

tercel_error* tercel_predict_picture(const tercel_model* model, const tercel_picture* picture,
                                     const char* const* options, tercel_result** result) {
  return give(result,
              [&] { return predict_one(model, required(picture, "picture")->image, options, /*keeps_image=*/true); });
}

tercel_error* tercel_predict_encoded(const tercel_model* model, const void* bytes, size_t size,
                                     const char* const* options, tercel_result** result) {
  return give(result, [&] {
    const auto* first = static_cast<const std::uint8_t*>(required(bytes, "bytes"));
    return predict_one(model, Bytes(first, first + size), options);
  });
}

tercel_error* tercel_predict(const tercel_model* model, const char* source, const char* const* options,
                             tercel_results** results) {
  return give(results, [&] { return start(model, source, options, Mode::predict); });
}

tercel_error* tercel_track(const tercel_model* model, const char* source, const char* const* options,
                           tercel_results** results) {
  return give(results, [&] { return start(model, source, options, Mode::track); });
}

tercel_error* tercel_results_next(tercel_results* results, tercel_result** result) {
  return give(result, [&]() -> std::unique_ptr<tercel_result> {
    std::optional<Result> next = required(results, "results")->results.next();
    if (next && next->error) throw Error(*next->error);
    return next ? std::make_unique<tercel_result>(results->model, *std::move(next), results->style) : nullptr;
  });
}

void tercel_results_stop(tercel_results* results) { results->stop.request_stop(); }

void tercel_error_free(tercel_error* error) {
  if (error != &out_of_memory) delete error;
}

void tercel_model_free(tercel_model* model) { delete model; }

void tercel_results_free(tercel_results* results) {
  if (results != nullptr) results->stop.request_stop();
  delete results;
}
