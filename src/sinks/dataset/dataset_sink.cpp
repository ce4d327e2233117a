// A dataset in the run folder: a copy of each picture, and its labels.

#include <unordered_map>

#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/pixels.h"
#include "base/text.h"
#include "evaluation/splits.h"
#include "fetch/url.h"
#include "media/files.h"
#include "media/picture.h"
#include "sinks/dataset/forms.h"
#include "sinks/outputs.h"

namespace tercel {
namespace {

bool is_on_disk(const Input& input) {
  return input.image() == nullptr && input.bytes() == nullptr && !input.is_stream() && !is_url(input.name());
}

/// A folder itself, or the part of a glob before its first wildcard. Nothing for any other source.
std::optional<fs::path> root_of_source(const std::string& source) {
  std::error_code absent;
  if (fs::is_directory(source, absent)) return fs::absolute(source);
  const std::size_t wildcard = source.find_first_of("*?[");
  if (wildcard == std::string::npos || is_url(source) || FileIdentity::of(source)) return std::nullopt;
  return fs::absolute(source.substr(0, wildcard) + "x").parent_path();
}

/// The deepest folder that holds all the sources.
fs::path find_root(const RunFacts& run) {
  std::optional<fs::path> root;
  const auto take_in = [&](const fs::path& folder) {
    const fs::path normal = (folder / "x").lexically_normal().parent_path();
    const fs::path before = root.value_or(normal);
    root.emplace();
    for (const fs::path& part : std::ranges::subrange(before.begin(), std::ranges::mismatch(before, normal).in1))
      *root /= part;
  };
  for (const std::string& source : run.sources) {
    if (const std::optional<fs::path> folder = root_of_source(source)) take_in(*folder);
  }
  for (const Input& input : run.inputs) {
    if (is_on_disk(input)) take_in(fs::absolute(input.name()).parent_path());
  }
  return root.value_or("/");
}

/// What a program's calls share.
struct Entries {
  std::mutex mutex;
  std::unordered_map<std::string, int> uses;  // Of each name.
  CocoDataset coco;
};

class DatasetSink final : public Sink {
 public:
  DatasetSink(std::shared_ptr<RunFolder> folder, const OutputOptions& options, const RunFacts& run, Console& console)
      : folder_(std::move(folder)),
        is_yolo_(options.save.dataset == DatasetForm::yolo),
        is_blurred_(options.save.is_blurred),
        quality_{options.save.quality.value_or(JpegQuality().quality)},
        keypoints_(run.keypoints),
        root_(find_root(run)),
        console_(console),
        entries_(state_of<Entries>(run.earlier, description())) {
    // People may have corrected its labels.
    if (const std::scoped_lock lock(entries_->mutex);
        entries_->uses.empty() && !options.folder.exist_ok && FileIdentity::of(description()))
      fail(ErrorKind::output,
           "{}: there is a dataset already. Save to another folder, or replace it with exist_ok=True",
           description().string());
    for (const Input& input : run.inputs) is_on_disk_.push_back(is_on_disk(input));
  }

  Commit prepare(Delivery& delivery) override {
    const Result& result = delivery.result;
    if (result.error) return nullptr;
    const bool is_copied = is_on_disk_[result.input] && !result.frame && !is_blurred_ && is_picture_name(result.path);
    const bool is_jpeg = !is_blurred_ || stays_jpeg(result);
    fs::path name = name_of(result);
    std::string bytes;
    if (is_copied) {
      name += fs::path(result.path).extension();
      bytes = as_text(File::open(result.path, ErrorKind::input).read(limits::kPictureBytes));
    } else {
      name += is_jpeg ? ".jpg" : ".png";
      bytes = is_jpeg ? encode_jpeg(copy_as_bgr(result.image), quality_) : encode_png(copy_as_bgr(result.image));
    }
    return [this, &delivery, name, bytes = std::move(bytes)] { add(delivery, name, bytes); };
  }

  bool is_slow() const override { return true; }

  void close() override {
    const std::scoped_lock lock(entries_->mutex);
    if (!is_yolo_ && !names_.empty()) folder_->write(description(), entries_->coco.text(names_, keypoints_));
  }

  void finish(const Totals& totals) override {
    if (totals.pictures > 0) console_.line(fmt::format("Dataset saved to {}", description().string()));
  }

 private:
  fs::path description() const { return folder_->path() / (is_yolo_ ? "data.yaml" : "annotations.json"); }
  std::string_view images() const { return is_yolo_ ? "images/train" : "images"; }

  /// From the root, and without a suffix.
  fs::path name_of(const Result& result) const {
    fs::path name = result.frame && result.frame->arrival ? stem_of_stream(result.path) : stem_of_file(result.path);
    if (is_on_disk_[result.input])
      name = fs::absolute(result.path).lexically_normal().lexically_relative(root_).replace_extension();
    if (result.frame) name += fmt::format("_{:06}", result.frame->number);
    return name;
  }

  /// In the YOLO form a.jpg and a.png would share their labels.
  fs::path unique(const fs::path& wanted) const {
    const auto key_of = [&](fs::path name) { return (is_yolo_ ? name.replace_extension() : name).string(); };
    fs::path name = wanted;
    for (int& uses = entries_->uses[key_of(wanted)]; ++uses > 1;) {
      name.replace_filename(fmt::format("{}-{}{}", wanted.stem().string(), uses, wanted.extension().string()));
      if (entries_->uses.emplace(key_of(name), 1).second) break;
    }
    return name;
  }

  void add(const Delivery& delivery, const fs::path& wanted, std::string_view picture) {
    const Result& result = delivery.result;
    const std::scoped_lock lock(entries_->mutex);
    if (names_.empty()) {
      names_.assign(delivery.names.begin(), delivery.names.end());
      if (is_yolo_) folder_->write(description(), yolo_description(names_, keypoints_, images()));
    }
    const fs::path name = unique(wanted);
    if (name != wanted && is_on_disk_[result.input])
      warn("{} is in the dataset as {}, since its name is taken", result.path, name.string());
    const fs::path file = folder_->path() / images() / name;
    folder_->write(file, picture);
    is_yolo_ ? folder_->write(beside(file, "labels", ".txt"), yolo_labels(result))
             : entries_->coco.add(result, name.string());
  }

  const std::shared_ptr<RunFolder> folder_;
  const bool is_yolo_;
  const bool is_blurred_;
  const JpegQuality quality_;
  const KeypointShape keypoints_;
  const fs::path root_;
  Console& console_;
  const std::shared_ptr<Entries> entries_;
  std::vector<bool> is_on_disk_;  // By input.
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<Sink> dataset_sink(std::shared_ptr<RunFolder> folder, const OutputOptions& options, const RunFacts& run,
                                   Console& console) {
  return std::make_unique<DatasetSink>(std::move(folder), options, run, console);
}

}  // namespace tercel
