#include "formats/paddle/paddle.h"

#include <fmt/format.h>

#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/metadata.h"
#include "formats/paddle/lower.h"
#include "formats/paddle/recipe.h"
#include "formats/paddle/weights.h"

namespace tercel {
namespace {

constexpr std::string_view kUltralyticsFolder = "inference_model";  // Its metadata is one level up.

std::string first_bytes_of(const fs::path& file) { return std::string(ModelSource(file).head()); }

bool starts_like_pir(std::string_view head) {
  return head.find(R"("base_code")") != std::string_view::npos ||
         (head.find(R"("program")") != std::string_view::npos && head.find(R"("regions")") != std::string_view::npos);
}

bool is_part(const fs::path& file) {
  if (is_one_of(file.extension().string(), {".pdmodel", ".pdiparams"})) return true;
  return file.extension() == ".json" &&
         (fs::exists(with_extension(file, ".pdiparams")) || starts_like_pir(first_bytes_of(file)));
}

/// Each as the path of its weights, which need not exist.
std::set<fs::path> models_in(const fs::path& folder) {
  std::set<fs::path> models;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (!file.filename().string().starts_with('.') && fs::is_regular_file(file) && is_part(file))
      models.insert(with_extension(file, ".pdiparams"));
  }
  return models.empty() && fs::is_directory(folder / kUltralyticsFolder) && folder.filename() != kUltralyticsFolder
             ? models_in(folder / kUltralyticsFolder)
             : models;
}

fs::path find_program(const fs::path& path) {
  if (fs::is_directory(path)) {
    const std::set<fs::path> models = models_in(path);
    if (models.size() == 1) return find_program(*models.begin());
    std::vector<std::string> names;
    names.reserve(models.size());
    for (const fs::path& model : models) names.push_back(find_program(model).lexically_relative(path).string());
    fail(ErrorKind::model, "it holds {} models, so add one of these to its name: {}", names.size(),
         fmt::join(names, ", "));
  }
  if (path.extension() != ".pdiparams") return path;
  for (const std::string_view extension : {".json", ".pdmodel"}) {
    if (fs::exists(with_extension(path, extension))) return with_extension(path, extension);
  }
  fail(ErrorKind::model, "its program, {0}.json or {0}.pdmodel, is missing", path.stem().string());
}

paddle::Program read_program(const fs::path& file) {
  const std::string head = first_bytes_of(file);
  if (!starts_like_pir(head) && !head.starts_with('\n')) check_for_mistake(head);
  const std::vector<std::uint8_t> bytes = File::open(file, ErrorKind::model).read(limits::kTextBytes);
  const bool is_json = file.extension() == ".json" || starts_like_pir(head);
  return is_json ? paddle::read_pir(as_text(bytes)) : paddle::read_legacy(as_text(bytes));
}

/// A copy, since the file may change while the model is in use.
std::vector<Constant> read_weights(const paddle::Program& program, const fs::path& file) {
  const auto bytes =
      std::make_shared<std::vector<std::uint8_t>>(File::open(file, ErrorKind::model).read(limits::kFileBytes));
  if (!bytes->empty()) check_for_mistake(first_bytes_of(file));
  return paddle::read_weights(program, as_text(*bytes), bytes);
}

Shape declared_input(const paddle::Program& program) {
  for (const paddle::Operation& operation : program.main.operations) {
    if (is_one_of(operation.name, {"data", "feed"})) return operation.results.at(0).at(0).shape;
  }
  return {};
}

std::optional<fs::path> find_ultralytics_metadata(const fs::path& folder) {
  if (fs::exists(folder / "metadata.yaml")) return folder / "metadata.yaml";
  const fs::path above = folder.parent_path() / "metadata.yaml";
  return folder.filename() == kUltralyticsFolder && fs::exists(above) ? std::optional(above) : std::nullopt;
}

}  // namespace

bool is_paddle(const ModelSource& source) {
  if (source.is_folder()) return !models_in(source.path()).empty();
  return is_part(source.path()) || (source.head().starts_with('{') && starts_like_pir(source.head()));
}

ModelFile open_paddle(const ModelSource& given, const OpenOptions& options) {
  const fs::path& path = given.path();
  const fs::path source = fs::absolute(find_program(path)).lexically_normal();
  const fs::path weights = with_extension(source, ".pdiparams");
  const auto reading = [&](const fs::path& file, auto action) {
    return file.filename() == path.filename() ? action()
                                              : concerning(file.filename().string(), ErrorKind::model, action);
  };
  const paddle::Program program = reading(source, [&] { return read_program(source); });

  ModelFile file{.format = kPaddleFormat};
  if (!program.parameters.empty() && !fs::exists(weights)) file.missing_weights = weights.filename().string();
  file.graph = std::make_shared<GraphModel>(paddle::lower(program, reading(weights, [&] {
                                                            return fs::exists(weights)
                                                                       ? read_weights(program, weights)
                                                                       : paddle::declare_weights(program);
                                                          })));
  file.metadata = read_metadata_file(find_ultralytics_metadata(source.parent_path()));
  if (!file.metadata.task)
    paddle::find_recipe({*file.graph, source, options.is_for_ocr, declared_input(program)}, file.metadata);
  return file;
}

std::vector<std::string> paddle_companions(const fs::path& file) {
  std::vector<std::string> names(paddle::kConfigNames.begin(), paddle::kConfigNames.end());
  for (const std::string_view extension : {".json", ".pdmodel", ".pdiparams"})
    names.push_back(with_extension(file.filename(), extension).string());
  names.emplace_back(file.parent_path().filename() == kUltralyticsFolder ? "../metadata.yaml" : "metadata.yaml");
  return names;
}

}  // namespace tercel
