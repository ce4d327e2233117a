#include "modes/held_models.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tercel {
namespace {

/// The size and time of each of the model's files.
std::string state_of(const std::set<fs::path>& files) {
  std::string state;
  std::error_code absent;
  for (const fs::path& file : files) {
    state += fmt::format("{} {};", fs::file_size(file, absent),
                         fs::last_write_time(file, absent).time_since_epoch().count());
  }
  return state;
}

}  // namespace

LocatedModel HeldModels::locate(const fs::path& location, const LoadOptions& options) {
  const std::scoped_lock lock(mutex_);
  OpenOptions wanted = open_options(options);
  wanted.keeps_checkpoint = true;
  auto found = held_.find(location);
  if (found == held_.end()) {
    LocatedModel model = locate_with(location, options, wanted);
    model.file = model.file.held();
    model.fingerprint = fingerprint_of(model);
    std::set<fs::path> files;
    if (!model.local_path.empty()) files = files_of_model(fs::absolute(model.local_path));
    found = held_.emplace(location, Held{std::move(model), wanted, files, state_of(files)}).first;
  }

  const Held& held = found->second;
  LocatedModel model = held.model;
  model.has_changed_on_disk = state_of(held.files) != held.state_of_files;
  if (const auto checkpoint = model.file.checkpoint) {
    if (wanted.nms_free != held.options.nms_free) model.file = open_model(as_bytes(*checkpoint), wanted);
    return model;
  }
  const bool reads_files = wanted.is_for_ocr != held.options.is_for_ocr || !model.file.is_held();
  if (reads_files && model.has_changed_on_disk) refuse_changed_model();
  if (wanted.is_for_ocr != held.options.is_for_ocr) model.file = locate_with(location, options, wanted).file.held();
  return model;
}

}  // namespace tercel
