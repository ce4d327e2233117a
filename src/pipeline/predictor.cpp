#include "pipeline/predictor.h"

#include <algorithm>
#include <cstring>

#include "backends/registry.h"
#include "base/cores.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "formats/metadata.h"
#include "pipeline/describe.h"
#include "preprocess/preprocess.h"
#include "tasks/postprocess.h"
#include "tasks/recognise.h"

namespace tercel {
namespace {

CompileOptions compile_options(const LoadOptions& options) {
  if (options.quantize != 32 && options.quantize != 16) {
    fail(ErrorKind::argument, "quantize is {}, and must be 32 or 16", options.quantize);
  }
  if (options.threads < 0 || options.threads > limits::kThreads) {
    fail(ErrorKind::argument, "threads is {}, and must be from 0 to {}", options.threads, limits::kThreads);
  }
  return {.device = parse_device(options.device),
          .allow_half = options.quantize == 16,
          .threads = options.threads > 0 ? options.threads : available_cores(),
          .throughput = options.performance == Performance::throughput};
}

/// The file's metadata, with what the caller adds or overrides.
Metadata completed(Metadata metadata, const LoadOptions& options) {
  if (options.task) metadata.task = options.task;
  if (options.data.empty()) return metadata;
  if (metadata.names.empty()) {
    metadata.names = read_dataset_names(options.data);
  } else {
    warn("data={} is not read, since the model has its own class names", options.data.string());
  }
  return metadata;
}

std::vector<Tensor> item_of(const std::vector<Tensor>& outputs, std::int64_t index, std::int64_t batch) {
  std::vector<Tensor> items;
  for (const Tensor& output : outputs) {
    if (output.rank() < 2 || output.shape()[0] != batch) {
      fail(ErrorKind::model,
           "for a batch of {} it has an output of shape {}, which is not that of a task that Tercel runs", batch,
           to_string(output.shape()));
    }
    items.push_back(output[index]);
  }
  return items;
}

Tensor input_of(Request& request, const Recipe& recipe, int batch, Size size) {
  const Shape shape = recipe.input_shape(batch, size);
  Tensor::byte_size(recipe.type, shape);  // Refuses one past the limit before the runtime allocates it.
  return request.input(0, shape);
}

void fill_with_zeros(const Tensor& input, std::int64_t first_unused) {
  for (std::int64_t i = first_unused; i < input.shape()[0]; ++i) std::memset(input[i].data(), 0, input[i].byte_size());
}

Result decoded(Frame frame) {
  Result result{.path = std::move(frame.path), .input = frame.input, .frame = frame.position};
  try {
    const Stopwatch watch;
    result.image = frame.decode();
    result.speed.decode = frame.read_time + watch.elapsed();
  } catch (const std::exception&) {
    result.error = current_error(result.path, ErrorKind::input);
  }
  return result;
}

}  // namespace

Predictor::Predictor(const ModelFile& file, const LoadOptions& options, std::string_view name) {
  const CompileOptions compile = compile_options(options);
  const Metadata metadata = completed(file.metadata, options);
  const Backend& backend = choose_backend(options.backend, file.format, compile).load();
  program_ = backend.compile({file.path, file.bytes}, compile);
  requests_ = std::make_unique<RequestPool>(*program_);
  runtime_ = fmt::format("{} on {}", backend.version(), to_string(program_->placement()));

  info_ = describe_input(program_->signature(), metadata);
  describe_head(info_, trial_run(metadata), metadata);

  if (compile.allow_half && program_->placement().precision == ElementType::float32)
    warn("quantize=16 has no effect: it runs with {}", runtime_);
  if (options.nms == false && (needs_nms(info_.head.layout) || metadata.holds_nms)) {
    warn("nms=False has no effect: {} holds only the head that needs NMS. Export it with nms=False", name);
  }
  if (!metadata.task)
    warn("{} does not state its task, and its outputs suggest {}; task= can say otherwise", name,
         to_string(info_.head.task));
  if (metadata.names.empty())
    warn("{} has no class names, so they are class0, class1 and so on; data= can give them", name);
}

HeadLayout Predictor::trial_run(const Metadata& metadata) const {
  const std::uint8_t gray = info_.recipe.pad_value;
  const Image blank = Image::view(&gray, {1, 1}, PixelFormat::gray);
  const ImageInfo geometry = plan_input(info_.recipe, blank.size());
  const int batch = info_.fixed_batch.value_or(1);

  const RequestPool::Lease request = requests_->acquire();
  const Tensor input = input_of(*request, info_.recipe, batch, geometry.size());
  preprocess(blank, info_.recipe, geometry, input[0]);
  fill_with_zeros(input, 1);
  return recognise_head(item_of(request->run(), 0, batch), metadata, geometry.size());
}

Job Predictor::plan(const PredictOptions& options) const {
  constexpr std::size_t kMostRemembered = 100;
  Job job = plan_job(info_, options);
  for (const std::string& sentence : job.unmet) {
    std::unique_lock lock(warned_mutex_);
    const bool is_new = warned_.size() < kMostRemembered && warned_.insert(sentence).second;
    lock.unlock();
    if (is_new) warn("{}", sentence);
  }
  return job;
}

std::vector<Result> Predictor::predict(std::vector<Frame> frames, const Job& job) const {
  std::vector<Result> results(frames.size());
  std::vector<Result*> pictures;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    results[i] = decoded(std::move(frames[i]));
    if (!results[i].error) pictures.push_back(&results[i]);
  }

  // A batch is one tensor, so only pictures of one size can share the smaller padding.
  Job fitted = job;
  const auto differ = [](const Result* a, const Result* b) { return a->image.size() != b->image.size(); };
  if (job.recipe.fit == Fit::rect && std::ranges::adjacent_find(pictures, differ) != pictures.end()) {
    fitted.recipe.fit = Fit::letterbox;
  }

  for (std::span<Result* const> rest = pictures; !rest.empty() && !job.stop.stop_requested();) {
    const auto batch = rest.first(std::min<std::size_t>(info_.fixed_batch.value_or(rest.size()), rest.size()));
    rest = rest.subspan(batch.size());
    try {
      run_batch(batch, fitted);
    } catch (const std::exception&) {
      for (Result* result : batch) {
        *result = {result->path, result->input, result->frame, current_error(result->path, ErrorKind::model)};
      }
    }
  }
  return results;
}

void Predictor::run_batch(std::span<Result* const> batch, const Job& job) const {
  const auto count = static_cast<int>(batch.size());
  const int slots = info_.fixed_batch.value_or(count);
  const RequestPool::Lease request = requests_->acquire();

  Stopwatch watch;
  for (Result* result : batch) {
    result->geometry =
        plan_input(job.recipe, result->image.size()).with_index(static_cast<std::int64_t>(result->input));
  }
  const Tensor input = input_of(*request, job.recipe, slots, batch[0]->geometry.size());
  for (int i = 0; i < count; ++i) preprocess(batch[i]->image, job.recipe, batch[i]->geometry, input[i]);
  fill_with_zeros(input, count);
  const double preprocess_time = watch.lap();

  for (Result* result : batch) {
    if (!job.keep_image) result->image = {};
  }
  const std::vector<Tensor> outputs = request->run();
  const double inference_time = watch.lap();

  for (int i = 0; i < count; ++i) {
    postprocess(item_of(outputs, i, slots), info_.head, job.selection, *batch[i]);
    batch[i]->speed = {batch[i]->speed.decode, preprocess_time / count, inference_time / count, watch.lap()};
  }
}

}  // namespace tercel
