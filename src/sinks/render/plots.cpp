#include "sinks/render/plots.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <opencv2/imgproc.hpp>

#include "geometry/opencv_view.h"
#include "geometry/quad.h"
#include "sinks/render/lettering.h"

namespace tercel {
namespace {

using Color = std::uint32_t;  // 0xRRGGBB.

constexpr Color kInk = 0x202020;
constexpr Color kPaper = 0xFFFFFF;
constexpr Color kGrid = 0xE4E4E4;
constexpr Color kCrowd = 0xB0B0B0;
constexpr Color kBold = 0x0A32C8;
constexpr auto kLineColors = std::to_array<Color>({
    0xE6194B, 0x3CB44B, 0xF58231, 0x911EB4, 0x42B4D4, 0xF032E6, 0x9A6324, 0x469990, 0x808000, 0x800000,
    0xE0B000, 0x8FBF25, 0xF08CA8, 0xA98BE0, 0x5F9EF0, 0x606060, 0x20D0A0, 0xD09060, 0x304060, 0xB05080,
});
constexpr int kFont = 18;  // Pixels, like all that follows.
constexpr int kLongestName = 300;
constexpr int kMargin = 70;

cv::Vec3b to_bgr(Color color) {
  return cv::Vec3i(static_cast<int>(color & 0xFFU), static_cast<int>(color >> 8U & 0xFFU),
                   static_cast<int>(color >> 16U));
}

cv::Vec3b mixed(const cv::Vec3b& from, const cv::Vec3b& to, double share) {
  return cv::Vec3d(from) * (1 - share) + cv::Vec3d(to) * share;
}

struct Style {
  Point pivot{0.5, 0.5};  ///< The point of the text's box that is placed, as shares of its sides.
  int size = kFont;
  bool runs_upwards = false;
  Color color = kInk;
  int longest = kLongestName;
};

class Sheet {
 public:
  Sheet(Size size, cv::Rect field) : image_(size, PixelFormat::bgr), pixels_(as_mat(image_)), field_(field) {
    pixels_ = to_bgr(kPaper);
  }

  void write(const std::string& text, cv::Point at, const Style& style = {}) {
    const Image ink = quarter_turned(letter(text, style.size, style.longest), style.runs_upwards ? 1 : 0);
    at -= cv::Point(static_cast<int>(style.pivot.x * ink.width()), static_cast<int>(style.pivot.y * ink.height()));
    const cv::Rect block = cv::Rect(at.x, at.y, ink.width(), ink.height()) & cv::Rect({}, pixels_.size());
    for (int y = block.y; y < block.br().y; ++y) {
      for (int x = block.x; x < block.br().x; ++x)
        pixels_(y, x) = mixed(pixels_(y, x), to_bgr(style.color), ink.row(y - at.y)[x - at.x] / 255.0);
    }
  }

  void fill(cv::Rect block, const cv::Vec3b& color) { pixels_(block) = color; }

  void draw(std::span<const double> values, Color color, int thickness) {
    constexpr int kSubpixelBits = 4;
    std::vector<cv::Point> points;
    for (const double value : values) {
      const double x = static_cast<double>(points.size()) / static_cast<double>(values.size() - 1);
      points.emplace_back(cv::Point2d(field_.x + x * field_.width, field_.br().y - value * field_.height) *
                          (1 << kSubpixelBits));
    }
    cv::polylines(pixels_, points, false, cv::Scalar(to_bgr(color)), thickness, cv::LINE_AA, kSubpixelBits);
  }

  Image finish(const PlotTitles& titles) {
    const cv::Point center = (field_.tl() + field_.br()) / 2;
    cv::rectangle(pixels_, field_.tl(), field_.br(), cv::Scalar(to_bgr(kInk)));
    write(titles.top, {center.x, kMargin / 2}, {.size = kFont * 4 / 3, .longest = image_.width()});
    write(titles.x, {center.x, image_.height() - kMargin / 3});
    write(titles.y, {kMargin / 3, center.y}, {.runs_upwards = true});
    return image_;
  }

 private:
  Image image_;
  cv::Mat3b pixels_;
  cv::Rect field_;
};

}  // namespace

Image plot_lines(const PlotTitles& titles, std::span<const PlotLine> lines) {
  constexpr int kTicks = 5;
  constexpr int kSwatch = 30;
  const cv::Rect field(kMargin * 3 / 2, kMargin, 850, 650);
  Sheet sheet({field.br().x + kLongestName + 2 * kSwatch + kFont, field.br().y + kMargin * 5 / 4}, field);
  for (int tick = 0; tick <= kTicks; ++tick) {
    const cv::Point at(field.x + field.width * tick / kTicks, field.br().y - field.height * tick / kTicks);
    const std::string value = fmt::format("{:.1f}", 1.0 * tick / kTicks);
    sheet.fill({at.x, field.y, 1, field.height}, to_bgr(kGrid));
    sheet.fill({field.x, at.y, field.width, 1}, to_bgr(kGrid));
    sheet.write(value, {at.x, field.br().y + kFont});
    sheet.write(value, {field.x - kFont / 3, at.y}, {.pivot = {1, 0.5}});
  }

  const bool is_crowd = lines.size() > kLineColors.size() + 1;
  cv::Point legend(field.br().x + kSwatch * 2 / 3, field.y + kFont);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool is_bold = i + 1 == lines.size();
    const Color thin = is_crowd ? kCrowd : kLineColors.at(i % kLineColors.size());
    sheet.draw(lines[i].values, is_bold ? kBold : thin, is_bold ? 3 : 1);
    if (is_crowd && !is_bold) continue;
    sheet.fill({legend.x, legend.y, kSwatch, is_bold ? 5 : 3}, to_bgr(is_bold ? kBold : thin));
    sheet.write(lines[i].name, legend + cv::Point(kSwatch + kFont / 3, 0), {.pivot = {0, 0.5}});
    legend.y += kFont * 5 / 3;
  }
  return sheet.finish(titles);
}

Image plot_matrix(const PlotTitles& titles, std::span<const std::string> names, std::span<const double> cells,
                  int decimals) {
  const auto count = static_cast<int>(names.size());
  const int cell = std::clamp(900 / count, 24, 150);
  const int font = std::min(cell * 3 / 5, kFont);
  int longest = 0;
  for (const std::string& name : names) longest = std::max(longest, letter(name, font, kLongestName).width());
  const cv::Rect field(kMargin + longest, kMargin, count * cell, count * cell);
  Sheet sheet({field.br().x + kMargin, field.br().y + longest + kMargin}, field);

  const double most = std::ranges::max(cells);
  for (int row = 0; row < count; ++row) {
    const int middle = row * cell + cell / 2;
    sheet.write(names[row], {field.x - font / 3, field.y + middle}, {.pivot = {1, 0.5}, .size = font});
    sheet.write(names[row], {field.x + middle, field.br().y + font / 3},
                {.pivot = {0.5, 0}, .size = font, .runs_upwards = true});
    for (int column = 0; column < count; ++column) {
      const cv::Rect block(field.x + column * cell, field.y + row * cell, cell, cell);
      const double value = cells[static_cast<std::size_t>(row) * count + column];
      sheet.fill(block, to_bgr(kGrid));
      sheet.fill(block - cv::Size(1, 1),
                 mixed(to_bgr(kPaper), to_bgr(kBold), value > 0 ? 0.08 + 0.92 * value / most : 0));
      if (value > 0) {
        sheet.write(fmt::format("{:.{}f}", value, decimals), (block.tl() + block.br()) / 2,
                    {.size = std::min(cell * 2 / 5, kFont), .color = value > most / 2 ? kPaper : kInk});
      }
    }
  }
  return sheet.finish(titles);
}

}  // namespace tercel
