#include "export/target.h"

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "fetch/url.h"
#include "formats/model_file.h"
#include "tercel/version.h"

namespace tercel {
namespace {

constexpr std::string_view kBeforeSource = " from ";

/// The model's file or, if its name is one that all such models share, its folder or repository.
fs::path named_path(const std::string& location) {
  const std::string name = public_name(location);
  fs::path path = is_url(location) ? fs::path(name.substr(0, name.find('?'))) : fs::absolute(name).lexically_normal();
  const bool is_part = is_one_of(path.filename().string(), {"config.json", "model.safetensors"}) ||
                       (is_one_of(path.stem().string(), {"inference", "model"}) &&
                        is_one_of(path.extension().string(), {".json", ".pdmodel", ".pdiparams"}));
  if (!path.has_filename() || is_part) path = path.parent_path();
  return path.filename() == "inference_model" ? path.parent_path() : path;
}

fs::path name_of(const std::string& location) {
  return fs::path(file_name_of(named_path(location).string())).filename();
}

std::string stem_of(const std::string& location) {
  const fs::path name = name_of(location);
  const bool has_suffix = is_one_of(lowercase(name.extension().string()),
                                    {".pt", ".pth", ".onnx", ".safetensors", ".json", ".pdmodel", ".pdiparams"});
  return (has_suffix ? name.stem() : name).string();
}

/// Root may write anywhere, but a folder that nobody is permitted to write is meant to stay as it is.
bool is_writable(const fs::path& folder) {
  constexpr fs::perms kAnyWrite = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  return access(folder.c_str(), W_OK | X_OK) == 0 && (fs::status(folder).permissions() & kAnyWrite) != fs::perms::none;
}

bool is_folder_name(const fs::path& output) { return !output.has_filename() || fs::is_directory(output); }

std::string suffix_of(ExportFormat format) { return format == ExportFormat::engine ? ".engine" : ".onnx"; }

bool is_one_file(ExportFormat format) { return format == ExportFormat::onnx || format == ExportFormat::engine; }

/// As in Ultralytics, an int8 export does not take the place of the one in floats, unless it is an engine.
std::string marked(const std::string& stem, const ExportOptions& options) {
  return options.quantize == 8 && options.format != ExportFormat::engine ? stem + "_int8" : stem;
}

fs::path default_path(const std::string& model, const ExportOptions& options, const std::string& stem,
                      const ProtectedFiles& inputs) {
  const ExportFormat format = options.format;
  std::string name = marked(stem, options) + (is_one_file(format) ? suffix_of(format) : "_openvino_model");
  if (format == ExportFormat::triton) name = "triton_models";
  if (is_url(model) || !fs::exists(model)) return name;
  const fs::path folder = named_path(model).parent_path();
  return is_writable(folder) && !inputs.contains(folder / name) ? folder / name : fs::path(name);
}

fs::path given_path(const ExportOptions& options, const std::string& stem) {
  const fs::path& output = options.output;
  if (!is_one_file(options.format)) return output;
  const std::string suffix = suffix_of(options.format);
  if (is_folder_name(output)) return output / (marked(stem, options) + suffix);
  if (lowercase(output.extension().string()) != suffix) {
    fail(ErrorKind::argument, "output={} is neither a folder nor a name that ends in {}. End a new folder with /",
         output.string(), suffix);
  }
  return output;
}

/// Ultralytics does not say what it exported, and writes only beside the checkpoint.
bool is_export_of(const fs::path& existing, const std::string& location) {
  std::string description;
  try {
    description = open_model(existing).metadata.description;
  } catch (const Error&) {
    return false;
  }
  if (description.starts_with("Ultralytics ")) return existing.parent_path() == named_path(location).parent_path();
  const std::size_t mark = description.find(kBeforeSource);
  if (!description.starts_with("Exported by Tercel") || mark == std::string::npos) return false;
  const std::string source = description.substr(mark + kBeforeSource.size());
  return source == name_of(location) || source == file_name_of(location);
}

}  // namespace

ExportTarget choose_target(const std::string& model, const ExportOptions& options, const ProtectedFiles& inputs) {
  ExportTarget target{stem_of(model)};
  target.path = fs::absolute(options.output.empty() ? default_path(model, options, target.stem, inputs)
                                                    : given_path(options, target.stem));
  target.model = options.format == ExportFormat::triton ? target.path / target.stem / "1/model.onnx" : target.path;
  return target;
}

bool check_replacement(const ExportTarget& target, const std::string& model, const ExportOptions& options) {
  const bool is_folder = options.format == ExportFormat::openvino;
  if (!fs::exists(is_folder ? target.path / (target.stem + ".xml") : target.model)) return false;
  const bool is_named = !options.output.empty() && fs::absolute(options.output) == target.model;
  if (is_named || is_export_of(target.model, model)) return true;
  fail(ErrorKind::output,
       "{} is there already, and is no export of {}. Move it, or name another with output=", target.model.string(),
       name_of(model).string());
}

std::string export_description(const std::string& model) {
  return fmt::format("Exported by Tercel {}{}{}", version(), kBeforeSource, name_of(model).string());
}

}  // namespace tercel
