#pragma once

#include <map>
#include <memory>
#include <set>

#include "base/file.h"
#include "graph/onnx/onnx.h"

namespace tercel {

/// ONNX Runtime and OpenVINO take the offset of data at a location with this in it for an address in memory.
inline constexpr std::string_view kAddressMarker = "_ORT_MEM_ADDR_";

/// The file that holds a constant's elements, relative to the model's folder. Throws if it lies outside that.
fs::path external_location(const Constant& constant);

/// Opens the files beside a model, each once. Links may lead only where the model's own file is.
class ExternalFiles {
 public:
  explicit ExternalFiles(const GraphModel& model) : folder_(model.folder), real_folder_(model.real_folder) {}

  /// The constant with its elements mapped, as if they were inside. Nothing if their file is absent.
  std::optional<Constant> load(const Constant& constant);

 private:
  std::optional<fs::path> folder_;
  fs::path real_folder_;
  std::map<fs::path, std::shared_ptr<const MappedFile>> files_;
};

/// Moves a model's constants in and out of its file, on the way to writing it as `target`.
class ExternalData {
 public:
  ExternalData(GraphModel& model, fs::path target);

  /// Whether the model's references still hold from the target's folder.
  bool is_reachable() const;
  /// Those whose file is absent keep their reference.
  void bring_inside();
  void move_outside(const ExternalDataOptions& options);
  /// Gives the files that `move_outside` wrote their names.
  void commit();

 private:
  GraphModel& model_;
  fs::path target_;
  std::set<FileIdentity> sources_;  // The model's own data files.
  std::map<fs::path, std::unique_ptr<TemporaryFile>> written_;
};

}  // namespace tercel
