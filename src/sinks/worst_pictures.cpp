#include "sinks/worst_pictures.h"

#include <fmt/core.h>
#include <algorithm>

#include "base/error.h"
#include "geometry/shapes.h"
#include "media/picture.h"
#include "sinks/render/draw.h"

namespace tercel {
namespace {

constexpr std::size_t kMostDrawn = 20;
constexpr std::uint32_t kGreen = 0x26C000;
constexpr std::uint32_t kRed = 0xFF1B3C;
constexpr std::uint32_t kYellow = 0xFFD000;

Image draw_verdicts(const PictureReport& picture, Names names) {
  Result result;
  result.image = decode_picture(MappedFile(File::open(picture.path, ErrorKind::input)).bytes(), PixelFormat::bgr);
  // Thinner than usual, since there are labels as well as detections.
  DrawOptions options{.line_width = std::max((result.image.width() + result.image.height()) / 1000, 1),
                      .confidences = false};
  std::vector<std::string> captions;
  for (const auto& [kind, label, score, shape] : picture.verdicts) {
    using enum Verdict::Kind;
    Detection& drawn =
        result.detections.emplace_back(Detection{static_cast<int>(captions.size()), score, unturned(shape)});
    if (shape.angle != 0) drawn.rotated = shape;
    const std::string_view name = std::cmp_less(label, names.size()) ? std::string_view(names[label]) : "item";
    captions.push_back(kind == miss ? fmt::format("missed {}", name)
                                    : fmt::format("{}{} {:.2f}", kind == hit ? "" : "false ", name, score));
    options.colors.push_back(std::array{kRed, kYellow, kGreen}.at(static_cast<std::size_t>(kind)));
  }
  return draw(result, captions, options);
}

}  // namespace

std::size_t save_worst_pictures(const Report& report, Names names, RunFolder& folder) {
  std::vector<const PictureReport*> worst;
  for (const PictureReport& picture : report.pictures) {
    if (picture.at_best.mistakes() > 0) worst.push_back(&picture);
  }
  std::ranges::stable_sort(worst, std::greater(),
                           [](const PictureReport* picture) { return picture->at_best.mistakes(); });
  worst.resize(std::min(worst.size(), kMostDrawn));
  for (const PictureReport* picture : worst) {
    const Image drawing = concerning(picture->path, ErrorKind::input, [&] { return draw_verdicts(*picture, names); });
    const std::string stem = folder.claim_stem(stem_of_file(picture->path), picture->path, /*is_video=*/false);
    folder.write(folder.path() / "visualizations" / (stem + ".jpg"), encode_jpeg(drawing));
  }
  return worst.size();
}

}  // namespace tercel
