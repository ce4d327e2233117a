#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "formats/family.h"
#include "formats/model_source.h"
#include "spec/interface.h"
#include "spec/model_info.h"

namespace tercel {

/// A model that has been recognised and whose metadata has been read.
struct ModelFile {
  std::string_view format;              ///< The name of one of `model_formats()`.
  fs::path path;                        ///< The file for the runtime to open, if it reads this format itself.
  std::span<const std::uint8_t> bytes;  ///< Or that file in memory, borrowed.
  Metadata metadata;
  std::shared_ptr<const GraphModel> graph;  ///< Null if only its runtime reads the model.
  std::vector<Layer> layers;
  int levels = 0;  ///< The maps that a checkpoint's head reads.

  std::span<const std::uint8_t> weights;  ///< With `bytes`, for a format that has them apart.
  std::shared_ptr<const void> owner;      ///< Of those two, unless they are borrowed.
  std::string missing_weights;            ///< The file that an imported graph's constants would have come from.
  Interface interface;
  const Family* family = &kUnknownFamily;
  bool is_imported = false;         ///< Tercel built its graph from a file that holds no ONNX.
  bool rounds_activations = false;  ///< So that the last bit of a sum can change a result by a whole step.
  bool is_quantised = false;        ///< It has layers in 8-bit integers.
  std::shared_ptr<const std::string> checkpoint;  ///< A copy of the file, from which its other head can be opened.

  /// It was imported, rewritten or copied, and a back end gets it from the graph.
  bool is_graph_only() const { return path.empty() && bytes.empty(); }
  /// It refers to no file and to no caller's memory, so it can be compiled again at any time.
  bool is_held() const { return (is_graph_only() && missing_weights.empty()) || owner; }
  /// A copy that `is_held`, or the same if it is too large for that or lacks its weights.
  ModelFile held() const;
  ModelFile with_graph(GraphModel other) const;
  /// Throws if they are missing.
  void require_weights() const;
  /// The format in which a back end gets it.
  std::string_view runs_as() const;
};

struct OpenOptions {
  bool nms_free = false;          ///< Of a checkpoint with two heads, takes the one that needs no NMS.
  bool is_for_ocr = false;        ///< A model that states no task is a stage of PaddleOCR.
  bool keeps_checkpoint = false;  ///< Sets `ModelFile::checkpoint`.
};

using Opener = ModelFile (*)(const ModelSource& source, const OpenOptions& options);

struct ModelFormat {
  std::string_view name;
  std::string_view runs_as;
  std::string_view suffix;  ///< Of its main file. It picks that file out of a folder.
  bool is_one_file;         ///< So it can be opened from memory.
  bool (*recognises)(const ModelSource& source);
  Opener open;
  /// The other files that this one may need, from its folder. Null if there are none.
  std::vector<std::string> (*companions)(const fs::path& file);
};

std::span<const ModelFormat> model_formats();

/// The content decides the format. Errors give the cause, and leave naming the model to the caller.
ModelFile open_model(const fs::path& path, const OpenOptions& options = {});
ModelFile open_model(std::span<const std::uint8_t> bytes, const OpenOptions& options = {});

/// Opens a file inside a folder that was given, and names it in any error.
ModelFile open_part(const fs::path& folder, const fs::path& file, Opener open, const OpenOptions& options);

/// For a file whose parts do not fit inside it, or contradict each other.
[[noreturn]] void refuse_damaged();

/// Throws if a file starts like something that people pass for a model by accident, such as a Git LFS pointer.
void check_for_mistake(std::string_view head);

/// Whether the file or folder is in a format other than ONNX from which Tercel builds a graph.
bool is_imported_format(const fs::path& path);

bool has_model_suffix(const fs::path& file);

/// The files that make up the model in this file or folder. Job records store their digest, so the set must stay.
std::set<fs::path> files_of_model(const fs::path& path);

/// The other files that this one may need, by its format, as names in its folder.
std::vector<std::string> companions_of(const fs::path& file);

/// The one model among the files of a folder or a repository. Throws if there is none, or a choice.
std::string choose_model(std::span<const std::string> files);

}  // namespace tercel
