#include "formats/pytorch/transforms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace tercel {
namespace {

using pickle::Object;

int side_in(const Object& number) {
  if (number.kind != Object::Kind::integer || number.integer < 1 || number.integer > limits::kInputSide)
    fail(ErrorKind::model, "a size is not from 1 to {}", limits::kInputSide);
  return static_cast<int>(number.integer);
}

/// From one side, or from the height and the width.
Size size_in(const Object& size) {
  if (size.items.size() == 2) return {side_in(*size.items[1]), side_in(*size.items[0])};
  return {side_in(size), side_in(size)};
}

/// By its name in torchvision, where "nearest-exact" is Pillow's nearest, or by its number in Pillow.
Filter filter_in(const Object& mode) {
  constexpr auto kByNumber = std::to_array<std::pair<std::string_view, Filter>>({
      {"nearest", Filter::nearest},
      {"lanczos", Filter::lanczos},
      {"bilinear", Filter::bilinear},
      {"bicubic", Filter::bicubic},
      {"box", Filter::box},
      {"hamming", Filter::hamming},
  });
  // Python pickles a member of an enumeration as a call with its value, or as `getattr` with its name.
  const Object& value = mode.kind == Object::Kind::call ? mode.argument(mode.class_name() == "getattr" ? 1 : 0) : mode;
  for (std::int64_t number = 0; const auto& [name, filter] : kByNumber) {
    if (value.kind == Object::Kind::integer ? value.integer == number : lowercase(value.text).starts_with(name))
      return filter;
    ++number;
  }
  fail(ErrorKind::model, "the interpolation '{}' is unknown", value.text);
}

/// From a tensor, a list or a number, with a value for each channel or one for all.
std::array<float, 3> channels_in(TorchFile& file, const Object& object) {
  constexpr double kLargest = 1e6;
  std::vector<double> numbers;
  if (TorchFile::is_tensor(object)) {
    const Tensor tensor = file.tensor(object);
    if (tensor.count() <= 3)
      numbers.assign(tensor.elements<const float>().begin(), tensor.elements<const float>().end());
  } else {
    for (const Object* item : object.kind == Object::Kind::list ? object.items : std::vector{&object})
      numbers.push_back(item->number().value_or(NAN));
  }
  if (numbers.size() == 1) numbers.resize(3, numbers.front());
  if (numbers.size() != 3 || !std::ranges::all_of(numbers, [](double each) { return std::abs(each) < kLargest; }))
    fail(ErrorKind::model, "the mean or std of Normalize is not one number or three");
  return {static_cast<float>(numbers[0]), static_cast<float>(numbers[1]), static_cast<float>(numbers[2])};
}

/// The steps bring a picture to its size, make it a tensor, and normalise that.
class Reader {
 public:
  Reader(TorchFile& file, std::span<const Object* const> steps) : file_(file), steps_(steps) {}

  Transforms read() && {
    read_fit();
    const Object* to_tensor = take("torchvision", "ToTensor");
    if (to_tensor == nullptr) to_tensor = take("ultralytics", "ToTensor");
    if (to_tensor == nullptr) refuse_next();
    if ((*to_tensor)["half"].integer != 0) fail(ErrorKind::model, "ToTensor rounds to float16");
    if (const Object* normalize = take("torchvision", "Normalize")) read_levels(*normalize);
    if (!steps_.empty()) refuse_next();
    return transforms_;
  }

 private:
  /// The next step, if it is of this class.
  const Object* take(std::string_view package, std::string_view name) {
    if (steps_.empty() || steps_.front()->class_name() != name || !steps_.front()->class_module().starts_with(package))
      return nullptr;
    return std::exchange(steps_, steps_.subspan(1)).front();
  }

  [[noreturn]] void refuse_next() const {
    if (steps_.empty()) fail(ErrorKind::model, "they end without ToTensor");
    fail(ErrorKind::model, "{}.{} is unknown, or out of its usual place", steps_.front()->class_module(),
         steps_.front()->class_name());
  }

  void read_fit() {
    if (const Object* resize = take("torchvision", "Resize")) return read_resize(*resize);
    const Object* square = take("ultralytics", "CenterCrop");
    const Object* step = square != nullptr ? square : take("ultralytics", "ClassifyLetterBox");
    if (step == nullptr) refuse_next();
    transforms_.size = {side_in((*step)["w"]), side_in((*step)["h"])};
    transforms_.fit = square != nullptr ? Fit::square_crop : Fit::letterbox;
    if ((*step)["auto"].integer == 0) return;
    const int stride = Recipe().stride;
    if ((*step)["stride"].integer != stride || transforms_.size.width % stride != 0 ||
        transforms_.size.height % stride != 0)
      fail(ErrorKind::model, "ClassifyLetterBox does not pad to multiples of {}", stride);
    transforms_.fit = Fit::rect;
  }

  void read_resize(const Object& resize) {
    const bool stretches = resize["size"].kind == Object::Kind::list;
    const Size resized = size_in(resize["size"]);
    const Object* crop = take("torchvision", "CenterCrop");
    if (!resize["max_size"].is_none()) fail(ErrorKind::model, "Resize has a max_size");
    if (crop == nullptr && !stretches) fail(ErrorKind::model, "Resize keeps the shape, and no CenterCrop follows it");
    transforms_ = {.only_at = resized,
                   .fit = stretches ? Fit::stretch : Fit::center_crop,
                   .size = crop != nullptr ? size_in((*crop)["size"]) : resized,
                   .resampling = {.filter = filter_in(resize["interpolation"]), .before_crop = resized}};
  }

  void read_levels(const Object& normalize) {
    constexpr float kSmallestDeviation = 1e-6F;
    Levels& levels = transforms_.levels;
    levels = {channels_in(file_, normalize["mean"]), channels_in(file_, normalize["std"])};
    if (std::ranges::min(levels.deviation) < kSmallestDeviation)
      fail(ErrorKind::model, "the std of Normalize is not above 0");
    for (float& mean : levels.mean) mean *= 255;
    for (float& deviation : levels.deviation) deviation *= 255;
  }

  TorchFile& file_;
  std::span<const Object* const> steps_;  // Those that are left.
  Transforms transforms_;
};

/// Whether they are the ones that every classifier gets.
bool are_usual(const Transforms& transforms) {
  const bool is_square = transforms.size.width == transforms.size.height;
  return transforms.only_at == transforms.size && transforms.fit == (is_square ? Fit::center_crop : Fit::stretch) &&
         transforms.resampling.filter == Filter::bilinear && transforms.levels == Levels();
}

}  // namespace

void read_transforms(TorchFile& file, const Object& compose, Metadata& metadata) {
  if (compose.is_none()) return;
  const std::vector<const Object*>& steps = compose["transforms"].items;
  // Ultralytics compares the first step's size with a height and a width, which a list of one never equals.
  if (!steps.empty() && (*steps.front())["size"].items.size() == 1) return;
  try {
    const std::vector<const Object*> alone{&compose};
    const Transforms transforms = Reader(file, compose.class_name() == "Compose" ? steps : alone).read();
    if (!are_usual(transforms)) metadata.transforms = transforms;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::model) throw;
    metadata.obstacle = fmt::format("Tercel cannot follow the transforms that it was saved with: {}", error.what());
  }
}

}  // namespace tercel
