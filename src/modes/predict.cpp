#include "base/cores.h"
#include "base/digest.h"
#include "calibration/pictures.h"
#include "fetch/url.h"
#include "keys/table.h"
#include "load/model_parts.h"
#include "media/files.h"
#include "modes/modes.h"
#include "sinks/outputs.h"

namespace tercel {
namespace {

/// By its content, so that it can be moved or renamed. What is not on disk goes by its name.
std::string identity_of(const std::string& location, const ModelParts& parts) {
  const std::shared_ptr<const HeldFile> model = parts.file_at(location);
  if (model && !model->fingerprint().empty()) return known_by_content(model->fingerprint());
  return FileIdentity::of(location) ? known_by_content(fingerprint_of_files(files_of_model(location)))
                                    : public_name(location);
}

Job describe_job(const Settings& settings, const ModelParts& parts) {
  Job job{.keys = settings.job, .assumed_recipe = parts.first().file().family->assumed_recipe};
  for (const auto& [name, value] : job.keys) {
    if (settings.outputs.jsonl == "-" || !key_has(name, Key::names_file)) continue;
    job.contents[name] =
        name == "calibrate" ? known_by_content(fingerprint({PictureFiles(value).stamps()})) : identity_of(value, parts);
  }
  return job;
}

/// Besides the inputs themselves.
ProtectedFiles files_read(const Settings& settings, const ModelParts& parts) {
  ProtectedFiles files;
  for (const std::string& source : settings.sources) files.add(source);
  for (const fs::path& file : {settings.cfg, settings.load.data, settings.load.dictionary, settings.load.calibrate,
                               settings.tracker_file, settings.zones_file})
    files.add(file);
  for (const Stage* stage : parts.stages()) {
    for (const fs::path& file : stage->source()->files()) files.add(file);
  }
  return files;
}

}  // namespace

std::vector<Input> find_all_inputs(std::span<const std::string> sources) {
  std::vector<Input> inputs;
  for (std::size_t i = 0; i < sources.size(); ++i)
    std::ranges::move(find_inputs(sources[i], i + 1), std::back_inserter(inputs));
  return inputs;
}

Performance performance_for(std::span<const Input> inputs, const PredictOptions& options) {
  constexpr int kAlwaysEnough = 8;  // Pictures, however many cores there are.
  const bool has_video = std::ranges::any_of(inputs, is_video_name, &Input::name);
  const bool are_many = std::ssize(inputs) >= std::clamp(available_cores(), 2, kAlwaysEnough) ||
                        std::ranges::count_if(inputs, &Input::is_stream) > 1;
  return options.performance.value_or(has_video || are_many || options.stream_buffer ? Performance::throughput
                                                                                     : Performance::latency);
}

Prediction start_prediction(Call call, const Settings& settings, std::vector<Input> inputs, Console& console,
                            EarlierCalls* earlier) {
  const ModelParts& parts = parts_of(call.model);
  OutputOptions options = settings.outputs;
  if (call.model.task() == Task::embed) options.save.take_embeddings();
  Outputs outputs =
      open_outputs(options,
                   {.task = call.model.task(),
                    .reads_text = call.recognizer || call.first().info().head.layout == Layout::text_steps,
                    .batch = settings.predict.batch,
                    .channels = call.model.channels(),
                    .keypoints = call.first().info().head.keypoints,
                    .tracker = settings.tracker,
                    .trackers = call.options.trackers,
                    .sources = settings.sources,
                    .inputs = inputs,
                    .protected_files = files_read(settings, parts),
                    .job = describe_job(settings, parts),
                    .earlier = earlier},
                   console);
  Prediction prediction{.folder = outputs.folder};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (outputs.done[i]) continue;
    std::swap(inputs[prediction.pending.size()], inputs[i]);
    prediction.pending.push_back(i);
  }
  inputs.erase(inputs.begin() + std::ssize(prediction.pending), inputs.end());
  call.reading.keeps_downloads = settings.outputs.save.drawn;  // For their sound.
  prediction.driver = std::make_unique<Driver>(std::move(call), std::move(inputs), std::move(outputs.sinks));
  return prediction;
}

std::size_t run_predict(Settings settings, Console& console) {
  std::vector<Input> inputs = find_all_inputs(settings.sources);  // First, so that a missing source costs no download.
  settings.load.performance = performance_for(inputs, settings.predict);
  settings.predict.keep_image = settings.outputs.needs_pixels();

  const Model model = Model::load(settings.model, settings.load);
  const std::unique_ptr<Driver> driver =
      start_prediction(Call(model, {settings.predict, settings.tracker}), settings, std::move(inputs), console).driver;
  console.start();
  if (settings.outputs.verbose) print_banner(model, console);
  return driver->run().failed_inputs;
}

}  // namespace tercel
