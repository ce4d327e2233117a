#pragma once

#include "formats/model_file.h"

// The formats that only their runtime reads. Each has a file, which finds the metadata and checks what can be checked
// before a vendor's parser sees it.

namespace tercel {

inline constexpr std::string_view kLiteRtFormat = "LiteRT";
inline constexpr std::string_view kEdgeTpuFormat = "Edge TPU";
bool is_litert(const ModelSource& source);
bool is_edge_tpu(const ModelSource& source);
/// Opens both.
ModelFile open_litert(const ModelSource& source, const OpenOptions& options);

inline constexpr std::string_view kSavedModelFormat = "SavedModel";
bool is_saved_model(const ModelSource& source);
ModelFile open_saved_model(const ModelSource& source, const OpenOptions& options);
std::vector<std::string> saved_model_companions(const fs::path& file);

inline constexpr std::string_view kGraphDefFormat = "GraphDef";
bool is_graph_def(const ModelSource& source);
ModelFile open_graph_def(const ModelSource& source, const OpenOptions& options);

inline constexpr std::string_view kTorchScriptFormat = "TorchScript";
bool is_torchscript(const ModelSource& source);
ModelFile open_torchscript(const ModelSource& source, const OpenOptions& options);

inline constexpr std::string_view kExecuTorchFormat = "ExecuTorch";
bool is_executorch(const ModelSource& source);
ModelFile open_executorch(const ModelSource& source, const OpenOptions& options);

inline constexpr std::string_view kNcnnFormat = "ncnn";
bool is_ncnn(const ModelSource& source);
ModelFile open_ncnn(const ModelSource& source, const OpenOptions& options);
std::vector<std::string> ncnn_companions(const fs::path& file);

inline constexpr std::string_view kRknnFormat = "RKNN";
bool is_rknn(const ModelSource& source);
ModelFile open_rknn(const ModelSource& source, const OpenOptions& options);

inline constexpr std::string_view kTensorRtFormat = "TensorRT";
bool is_engine(const ModelSource& source);
ModelFile open_engine(const ModelSource& source, const OpenOptions& options);
/// What Ultralytics puts before a plan.
std::string engine_prefix(std::string_view json);

/// A model that `is_held`, with copies of these bytes.
ModelFile copy_of(std::string_view format, std::string_view bytes, Metadata metadata, std::string_view weights = "");

/// The input that a model was traced with, for a format that does not record it.
Shape traced_input(const Metadata& metadata);

/// A little-endian number in a header. Throws if the file ends before it does.
std::uint64_t header_number(std::string_view content, std::size_t at);

}  // namespace tercel
