#include "cpu/layers/staging.h"

#include <cstring>

namespace tercel::cpu {
namespace {

void widen(const std::uint8_t* __restrict codes, Extent words, Word* __restrict to) {
  for (Extent i = 0; i < words; ++i) to[i] = codes[2 * i] | Word{codes[2 * i + 1]} << 16U;
}

}  // namespace

Staging::Layout::Layout(const DotKernels& kernels, const Slides& window, Extent channels, Extent rows, Extent columns)
    : dots(kernels),
      slides(window),
      pixel_words(words_of(dots, channels)),
      line_words(count_of({columns, pixel_words})),
      lines(slides[0].span_of(rows)) {
  Tensor::byte_size(ElementType::float32, {lines, line_words});
  offsets.reserve(slides[0].taps * slides[1].taps * pixel_words);
  for (Extent i = 0; i < slides[0].taps; ++i) {
    for (Extent j = 0; j < slides[1].taps; ++j) {
      const Extent pixel = i * slides[0].dilation * line_words + j * slides[1].dilation * pixel_words;
      for (Extent word = 0; word < pixel_words; ++word) offsets.push_back(pixel + word);
    }
  }
}

Extent Staging::Layout::scratch_size() const {
  return lines * line_words + (dots.format == WordFormat::shorts ? divide_up(lines * line_words, 2) : 0);
}

Staging::Staging(const Kernels& kernels, const Layout& layout, Coding coding, float* scratch)
    : kernels_(kernels),
      layout_(layout),
      coding_(coding),
      words_(reinterpret_cast<Word*>(scratch)),
      codes_(reinterpret_cast<std::uint8_t*>(
          layout.dots.format == WordFormat::shorts ? words_ + layout.lines * layout.line_words : words_)) {}

void Staging::add_pixels(const Map& in, Extent first, Extent count, Extent word) {
  const DotKernels& dots = layout_.dots;
  if (!dots.takes_codes()) return dots.shorten(in.rows(first), words_ + word, layout_.pixel_words, count, in.channels);
  const Rows to{
      .pitch = layout_.pixel_words * numbers_in_word(dots.format), .codes = codes_at(word), .coding = coding_};
  kernels_.convert(in.rows(first), to, count, in.channels);
}

void Staging::add_padding(Extent count, Extent word) {
  if (!layout_.dots.takes_codes()) return void(std::fill_n(words_ + word, count * layout_.pixel_words, 0));
  std::fill(codes_at(word), codes_at(word + count * layout_.pixel_words), coding_.zero);
}

void Staging::add(const Map& in, Tile corner, Extent rows, Extent columns) {
  const auto& [down, along] = layout_.slides;
  const Extent pixel_words = layout_.pixel_words;
  const Extent left = along.input_at(corner.x, 0);
  const Extent width = along.span_of(columns);
  const Extent before = std::clamp<Extent>(-left, 0, width);
  for (Extent line = 0; line < down.span_of(rows); ++line) {
    const Extent y = down.input_at(corner.y, 0) + line;
    const Extent inside = y >= 0 && y < in.height ? std::clamp<Extent>(in.width - left - before, 0, width - before) : 0;
    const Extent word = line * layout_.line_words + next_word_;
    add_padding(before, word);
    if (inside > 0)
      add_pixels(in, (corner.picture * in.height + y) * in.width + left + before, inside, word + before * pixel_words);
    add_padding(width - before - inside, word + (before + inside) * pixel_words);

    if (layout_.dots.format == WordFormat::shorts) widen(codes_at(word), width * pixel_words, words_ + word);
    if (layout_.dots.format != WordFormat::signed_bytes) continue;
    for (Word& codes : std::span(words_ + word, width * pixel_words)) codes ^= 0x80808080U;
  }

  starts_.reserve(starts_.size() + rows * columns + Dots::kRowMultiple);
  for (Extent row = 0; row < rows; ++row)
    add_starts(row * down.stride * layout_.line_words + next_word_, columns, along.stride * pixel_words);
  next_word_ += width * pixel_words;
}

void Staging::add_starts(Extent first, Extent count, Extent step) {
  starts_.resize(starts_.size() + count);
  for (Extent& start : std::span(starts_).last(count)) start = std::exchange(first, first + step);
}

void Staging::add_rows(const Map& in, Extent picture, Extent top, Extent rows) {
  const auto is_pointwise = [](const Slide& slide) {
    return slide.taps == 1 && slide.stride == 1 && slide.before + slide.after == 0;
  };
  const bool are_words =
      in.codes != nullptr && (reinterpret_cast<std::uintptr_t>(in.codes) | in.channels | in.pitch) % sizeof(Word) == 0;
  if (!are_words || in.coding != coding_ || layout_.dots.format != WordFormat::unsigned_bytes ||
      !std::ranges::all_of(layout_.slides, is_pointwise))
    return add(in, {picture, top, 0}, rows, layout_.slides[1].outputs);
  words_ = reinterpret_cast<Word*>(in.rows((picture * in.height + top) * in.width).codes);
  starts_.reserve(rows * in.width + Dots::kRowMultiple);
  add_starts(0, rows * in.width, in.pitch / Extent{sizeof(Word)});
}

Dots Staging::finish() {
  starts_.resize(starts_.size() + Dots::kRowMultiple);  // The last tile may repeat the first row.
  const Slide& along = layout_.slides[1];
  return {.left = words_,
          .starts = starts_.data(),
          .offsets = layout_.offsets,
          .run = layout_.pixel_words * (along.dilation == 1 ? along.taps : 1)};
}

}  // namespace tercel::cpu
