#include "base/error.h"
#include "c_api/handles.h"
#include "keys/keys.h"

namespace tercel {
namespace {

// The enums are cast to each other.
static_assert(TERCEL_RGBA == static_cast<int>(PixelFormat::rgba));
static_assert(TERCEL_ERROR_STOPPED == static_cast<int>(ErrorKind::stopped));

/// The one error that needs no memory when it is needed.
tercel_error out_of_memory{{ErrorKind::limit, "out of memory"}};  // NOLINT(bugprone-throwing-static-initialization)

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) fail(ErrorKind::argument, "{} is NULL", name);
  return pointer;
}

/// Puts what `make` gives into `place`, or else NULL, and lets no exception through.
template <class Handle>
tercel_error* give(Handle** place, auto make) noexcept {
  try {
    try {
      *required(place, "the place for the answer") = nullptr;
      *place = make().release();
      return nullptr;
    } catch (const Error& error) {
      return new tercel_error{error};
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      return new tercel_error{{ErrorKind::input, error.what()}};
    }
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  }
}

Arguments read_options(const char* const* options) {
  std::vector<std::string> words;
  for (; options != nullptr && *options != nullptr; ++options) words.emplace_back(*options);
  return parse_arguments(words);
}

PredictSettings call_settings(Arguments arguments, bool tracks) {
  arguments.insert_or_assign("model", Value::scalar("loaded"));  // Or a default one would be announced.
  const std::string keys = fmt::format("model {}", kCallKeys);
  PredictSettings settings = read_shared_settings(arguments, "a call", keys, tracks ? " tracker persist" : "");
  return tracks ? with_tracker(std::move(settings), arguments) : settings;
}

std::unique_ptr<tercel_result> predict_one(const tercel_model* model, Input picture, const char* const* options) {
  const std::shared_ptr<const Predictors>& predictors = required(model, "model")->predictors;
  const Work work = predictors->plan(call_settings(read_options(options), false).predict);
  return std::make_unique<tercel_result>(predictors, run_one(work, std::move(picture)));
}

std::unique_ptr<tercel_results> start(const tercel_model* model, const char* source, const char* const* options,
                                      bool tracks) {
  auto results = std::make_unique<tercel_results>();
  const Predictors& predictors = *(results->predictors = required(model, "model")->predictors);
  PredictSettings settings = call_settings(read_options(options), tracks);
  settings.predict.stop = results->stop.get_token();
  results->run.emplace(predictors.plan(settings.predict, settings.tracker), Source(required(source, "source")));
  return results;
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
    PredictSettings settings = read_shared_settings(arguments, "loading", kLoadKeys, "");
    settings.load.performance = settings.performance.value_or(Performance::latency);
    const auto predictors = std::make_shared<Predictors>(settings, settings.load);
    predictors->first().require_recipe();
    return std::make_unique<tercel_model>(tercel_model{predictors});
  });
}

// The names of the tasks are literals, and so end with a NUL.
const char* tercel_model_task(const tercel_model* model) {
  return to_string(model->predictors->task()).data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
}

size_t tercel_model_class_count(const tercel_model* model) { return model->predictors->names().size(); }

const char* tercel_model_class_name(const tercel_model* model, int label) {
  const Names names = model->predictors->names();
  return label >= 0 && label < std::ssize(names) ? names[label].c_str() : nullptr;
}

tercel_error* tercel_predict_pixels(const tercel_model* model, const uint8_t* pixels, int width, int height,
                                    tercel_pixel_format format, ptrdiff_t row_stride, const char* const* options,
                                    tercel_result** result) {
  return give(result, [&] {
    const auto known = static_cast<PixelFormat>(in_range<int>("format", format, TERCEL_GRAY, TERCEL_RGBA));
    return predict_one(model, Image::view(pixels, {width, height}, known, row_stride), options);
  });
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
  return give(results, [&] { return start(model, source, options, false); });
}

tercel_error* tercel_track(const tercel_model* model, const char* source, const char* const* options,
                           tercel_results** results) {
  return give(results, [&] { return start(model, source, options, true); });
}

tercel_error* tercel_results_next(tercel_results* results, tercel_result** result) {
  return give(result, [&]() -> std::unique_ptr<tercel_result> {
    std::optional<Result> next = required(results, "results")->run->next();
    if (next && next->error) throw Error(*next->error);
    return next ? std::make_unique<tercel_result>(results->predictors, *std::move(next)) : nullptr;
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
