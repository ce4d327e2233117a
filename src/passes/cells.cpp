#include "passes/cells.h"

#include <algorithm>

#include "base/error.h"
#include "graph/constant.h"

namespace tercel {
namespace {

constexpr std::array<const char*, 3> kCounts{"#pictures", "#rows", "#columns"};  // No file's symbol has such a name.

SymbolValues counts(std::int64_t pictures, std::int64_t rows, std::int64_t columns) {
  return {{kCounts[0], pictures}, {kCounts[1], rows}, {kCounts[2], columns}};
}

[[noreturn]] void refuse_target(const Shape& input, const Shape& output) {
  fail(ErrorKind::model, "it is not clear what its step from {} to {} means at another size", to_string(input),
       to_string(output));
}

/// Shares the size of some axes of the input among the axes of the output that hold the same elements.
bool share_out(const Dim& whole, std::span<Dim> axes, bool starts_with_batch, const std::array<std::int64_t, 3>& at) {
  const std::optional<CellProduct> form = CellProduct::of(whole);
  if (!form) return false;
  if (!form->rows && !form->columns) return true;
  const auto size = [&](std::size_t axis) { return *axes[axis].constant(); };

  for (std::size_t second = axes.size(); form->rows && form->columns && second-- > (starts_with_batch ? 2 : 1);) {
    const std::int64_t finer =
        size(second - 1) / at[1];  // A height and a width, of a map this much finer than the cells.
    if (size(second - 1) != finer * at[1] || size(second) != finer * at[2]) continue;
    axes[second - 1] = CellProduct{.factor = finer, .rows = true}.dim();
    axes[second] = CellProduct{.factor = finer, .columns = true}.dim();
    return true;
  }

  // Otherwise the last axis grows, and those before it count heads or areas. A lone side in pieces would be windows.
  const Dim before = product(axes.first(axes.size() - 1));
  if ((before != 1 && form->rows != form->columns) || is_multiple(whole, before) != Truth::yes) return false;
  axes.back() = floor_div(whole, before);
  return true;
}

}  // namespace

std::optional<CellProduct> CellProduct::of(const Dim& size) {
  const std::optional<std::int64_t> factor = size.evaluate(counts(1, 1, 1));
  if (!factor) return std::nullopt;
  const CellProduct product{*factor, size.evaluate(counts(2, 1, 1)) != factor, size.evaluate(counts(1, 2, 1)) != factor,
                            size.evaluate(counts(1, 1, 2)) != factor};
  return product.dim() == size ? std::optional(product) : std::nullopt;
}

Dim CellProduct::dim() const {
  const auto count = [](bool counted, const char* name) { return counted ? Dim::symbol(name, {1}) : 1; };
  return factor * count(pictures, kCounts[0]) * count(rows, kCounts[1]) * count(columns, kCounts[2]);
}

CellCounts CellCounts::of(const Expr& input, int stride) {
  return {size_of(input, 0), size_of(input, 2) / stride, size_of(input, 3) / stride};
}

Operand CellCounts::operator()(const CellProduct& product) const {
  Operand size = product.factor;
  if (product.pictures) size = size * pictures;
  if (product.rows) size = size * rows;
  if (product.columns) size = size * columns;
  return size;
}

Dims general_target(const Dims& input, const Shape& fixed_input, const Shape& fixed_output,
                    const std::array<std::int64_t, 3>& at) {
  // The pictures stay on the first axis. The rest is matched as for one picture.
  Dims from = input;
  Shape sizes = fixed_input;
  Dims target(fixed_output.begin(), fixed_output.end());
  const bool has_pictures = !from.empty() && CellProduct::of(from[0]).value_or(CellProduct()).pictures;
  if (has_pictures) {
    if (target.empty() || fixed_output[0] % at[0] != 0) refuse_target(fixed_input, fixed_output);
    CellProduct first = *CellProduct::of(from[0]);
    first.pictures = false;
    from[0] = first.dim();
    sizes[0] /= at[0];
    target[0] = fixed_output[0] / at[0];
  }

  // Runs of axes that hold the same elements on both sides.
  for (std::size_t i = 0, j = 0; i < from.size();) {
    Dim whole = from[i];
    std::int64_t wanted = sizes[i++];
    const std::size_t first = j;
    for (std::int64_t taken = 1; taken != wanted;) {
      if (taken < wanted) {
        taken *= *target.at(j++).constant();
      } else {
        whole = whole * from.at(i);
        wanted *= sizes[i++];
      }
    }
    const bool is_shared =
        whole.constant() || (j > first && !CellProduct::of(whole).value_or(CellProduct{.pictures = true}).pictures &&
                             share_out(whole, std::span(target).subspan(first, j - first), first == 0, at));
    if (!is_shared) refuse_target(fixed_input, fixed_output);
  }
  if (has_pictures) target[0] = target[0] * CellProduct{.pictures = true}.dim();
  return target;
}

AnchorTable::AnchorTable(const Constant& constant, const Dim& anchors, int stride,
                         const std::array<std::int64_t, 3>& at)
    : shape_(constant.shape), element_(constant.element), stride_(stride) {
  CellProduct cells{.factor = 0, .rows = true, .columns = true};
  for (int level = stride; level >= 2 && stride % level == 0 && cells.dim() != anchors; level /= 2) {
    levels_.insert(levels_.begin(), level);
    cells.factor += std::int64_t{stride / level} * (stride / level);
  }
  const std::vector<double> values = real_elements(constant).value_or(std::vector<double>());
  const auto refuse = [&] {
    fail(ErrorKind::model, "its constant '{}' depends on the size in a way that Tercel does not know", constant.name);
  };
  if (cells.dim() != anchors || values.empty() ||
      (element_ != ElementType::float32 && element_ != ElementType::float16))
    refuse();

  std::vector<Row> known{{Row::Kind::strides, 1, true}};
  for (const Row::Kind kind : {Row::Kind::columns, Row::Kind::rows}) {
    known.insert(known.end(), {{kind, 0.5F, false}, {kind, 0, false}, {kind, 0.5F, true}, {kind, 0, true}});
  }
  for (std::span<const double> rest = values; !rest.empty(); rest = rest.subspan(shape_.back())) {
    const auto found = std::ranges::find_if(
        known, [&](const Row& row) { return std::ranges::equal(values_of(row, at), rest.first(shape_.back())); });
    if (found == known.end()) refuse();
    rows_.push_back(*found);
  }
}

std::vector<float> AnchorTable::values_of(const Row& row, const std::array<std::int64_t, 3>& at) const {
  std::vector<float> values;
  for (const int level : levels_) {
    for (std::int64_t y = 0; y < at[1] * (stride_ / level); ++y) {
      for (std::int64_t x = 0; x < at[2] * (stride_ / level); ++x) {
        const std::array cell{x, y, std::int64_t{0}};
        values.push_back((static_cast<float>(cell.at(static_cast<std::size_t>(row.kind))) + row.offset) *
                         static_cast<float>(row.in_pixels ? level : 1));
      }
    }
  }
  return values;
}

Expr AnchorTable::build(const CellCounts& counts) const {
  std::vector<Exprs> pieces(rows_.size());
  for (const int level : levels_) {
    const Grid grid = grid_of(counts.rows * (stride_ / level), counts.columns * (stride_ / level));
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const Row& row = rows_[i];
      const std::array cells{grid.columns, grid.rows, grid.rows * 0.0F};
      pieces[i].push_back((cells.at(static_cast<std::size_t>(row.kind)) + row.offset) *
                          static_cast<float>(row.in_pixels ? level : 1));
    }
  }
  Exprs all;
  for (const Exprs& row : pieces) all.insert(all.end(), row.begin(), row.end());
  Index shape = shape_;
  shape.back() = -1;
  const Expr table = reshape(concat(all, 0), {shape});
  return element_ == ElementType::float32 ? table : cast(table, element_);
}

}  // namespace tercel
