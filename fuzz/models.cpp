#include <zip.h>

#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "graph/inference/inference.h"
#include "graph/onnx/onnx.h"
#include "load/sparse_head.h"
#include "targets.h"

namespace tercel::fuzz {
namespace {

std::vector<std::string_view> files_in(std::string_view input) {
  std::vector<std::string_view> files;
  for (std::size_t end = 0; (end = input.find(kNextFile)) != std::string_view::npos;) {
    files.push_back(input.substr(0, end));
    input.remove_prefix(end + kNextFile.size());
  }
  files.push_back(input);
  return files;
}

/// All that Tercel does with a graph before a runtime gets it, and then our own back end.
void examine(const ModelFile& file) {
  if (!file.graph) return;
  GraphModel graph = *file.graph;
  Metadata metadata = file.metadata;
  if (file.family->finish_graph != nullptr) graph = rewritten(file, {.finishes = true}, metadata);
  const Inference inference = infer_shapes(graph);
  summarise(inference.constraints);
  annotate(graph, inference);
  write_onnx(graph);
  make_sparse(file.with_graph(graph), metadata);
  attempt(file, [&] { return rewritten(file, {.free = {.batch = true, .size = true}}, metadata); });
  run_if_small(graph, inference);
}

void examine_folder(std::string_view input, const std::vector<fs::path>& names) {
  const TemporaryFolder folder;
  const std::vector<std::string_view> files = files_in(input);
  for (std::size_t i = 0; i < std::min(files.size(), names.size()); ++i) {
    make_folders((folder.path() / names[i]).parent_path());
    File::create(folder.path() / names[i]).write(files[i]);
  }
  examine(open_model(folder.path()));
}

}  // namespace

// The archive is made here, since its checksums would turn every change away.
void checkpoint(std::string_view pickle_and_storages) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "model.pt";
  zip_t* archive = zip_open(file.c_str(), ZIP_CREATE, nullptr);
  for (int key = -1; const std::string_view content : files_in(pickle_and_storages)) {
    const std::string name = key < 0 ? "model/data.pkl" : fmt::format("model/data/{}", key);
    zip_source_t* source = zip_source_buffer(archive, content.data(), content.size(), 0);
    zip_set_file_compression(archive, zip_file_add(archive, name.c_str(), source, 0), ZIP_CM_STORE, 0);
    ++key;
  }
  zip_close(archive);
  examine(open_model(file, {.nms_free = pickle_and_storages.size() % 2 == 1}));
}

void paddle(std::string_view program_weights_and_yaml) {
  const char* program = program_weights_and_yaml.starts_with('{') ? "inference.json" : "inference.pdmodel";
  examine_folder(program_weights_and_yaml, {program, "inference.pdiparams", "inference.yml"});
}

void coreml(std::string_view model_and_weights) {
  examine_folder(model_and_weights,
                 {"Data/com.apple.CoreML/model.mlmodel", "Data/com.apple.CoreML/weights/weight.bin"});
}

void transformers(std::string_view config_processor_and_weights) {
  examine_folder(config_processor_and_weights, {"config.json", "preprocessor_config.json", "model.safetensors"});
}

void model(std::string_view file) { examine(open_model(as_bytes(file))); }

}  // namespace tercel::fuzz
