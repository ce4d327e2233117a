// The operators that read or write at places that an input gives.

#include <cstring>

#include "cpu/ops/operators.h"
#include "cpu/ops/strided.h"

namespace tercel::cpu {
namespace {

/// A place that may count from the end.
Extent checked_place(Extent place, Extent size) {
  require(place >= -size && place < size, "the index {} is outside an axis of size {}", place, size);
  return place < 0 ? place + size : place;
}

/// Fills a new tensor with runs of the first input's elements, which start at these offsets.
Tensors runs_at(const Operands& in, const Shape& shape, const Index& starts, Extent run) {
  const Tensor y = in.make(in[0].type(), shape);
  with_type(y.type(), [&]<class T>(T) {
    const T* from = in[0].elements<const T>().data();
    for (T* to = y.elements<T>().data(); const Extent start : starts) to = std::copy_n(from + start, run, to);
  });
  return {y};
}

Tensors gather(const Operands& in) {
  const std::size_t axis = in.axis(0);
  Shape shape = in[0].shape();
  const AroundAxis x(shape, axis);
  Index places = in.integers(1);
  for (Extent& place : places) place = checked_place(place, x.length);
  shape.insert(shape.erase(shape.begin() + axis), in[1].shape().begin(), in[1].shape().end());
  const Tensor y = in.make(in[0].type(), shape);
  with_type(y.type(), [&]<class T>(T) {
    T* to = y.elements<T>().data();
    for (Extent block = 0; block < x.outer; ++block) {
      const T* from = in[0].elements<const T>().data() + block * x.length * x.inner;
      for (const Extent place : places) to = std::copy_n(from + place * x.inner, x.inner, to);
    }
  });
  return {y};
}

/// For each element of the second input, the offset in the first that it names along the axis.
Index element_offsets(const Operands& in) {
  const std::size_t axis = in.axis(0);
  const Shape& data = in[0].shape();
  const Shape& shape = in[1].shape();
  require(shape.size() == data.size(), "its indices and its data differ in rank");
  for (std::size_t other = 0; other < shape.size(); ++other)
    require(other == axis || shape[other] <= data[other], "its indices are larger than its data");
  Index strides = strides_of(data);
  const Extent stride = std::exchange(strides[axis], 0);
  Index offsets = in.integers(1);
  for_each_element<1>(shape, {strides}, [&, next = offsets.begin()](const Offsets<1>& at) mutable {
    *next = at[0] + checked_place(*next, data[axis]) * stride;
    ++next;
  });
  return offsets;
}

/// The slices of the first input that the rows of the second name.
struct Slices {
  Index starts;
  Shape shape;  ///< Of all of them together.
  Extent length;

  Slices(const Operands& in, Extent batch_axes) : shape(in[1].shape()) {
    const Shape& data = in[0].shape();
    const Extent depth = shape[checked_axis(-1, shape.size())];
    shape.pop_back();
    const bool fits = batch_axes >= 0 && batch_axes <= std::ssize(shape) && depth > 0 &&
                      depth <= std::ssize(data) - batch_axes &&
                      std::equal(data.begin(), data.begin() + batch_axes, shape.begin());
    require(fits, "its indices do not fit its data");
    const Index strides = strides_of(data);
    const Index places = in.integers(1);
    const Extent in_batch = count_of(shape, batch_axes);
    starts.resize(places.size() / depth);
    for (Extent row = 0; row < std::ssize(starts); ++row) {
      starts[row] = batch_axes > 0 ? row / in_batch * strides[batch_axes - 1] : 0;
      for (Extent i = 0; i < depth; ++i)
        starts[row] += checked_place(places[row * depth + i], data[batch_axes + i]) * strides[batch_axes + i];
    }
    shape.insert(shape.end(), data.begin() + batch_axes + depth, data.end());
    length = count_of(data, batch_axes + depth);
  }
};

Tensors gather_slices(const Operands& in) {
  const Slices slices(in, in.node.integer("batch_dims", 0));
  return runs_at(in, slices.shape, slices.starts, slices.length);
}

template <class T>
T reduced(std::string_view reduction, T old, T update) {
  if (reduction == "none") return update;
  if (reduction == "add") return kPlus(old, update);
  if (reduction == "mul") return kTimes(old, update);
  require(reduction == "max" || reduction == "min", "it has the reduction '{}'", reduction);
  return reduction == "max" ? std::max(old, update) : std::min(old, update);
}

/// Writes the third input, which has this shape, into a copy of the first.
Tensors scattered(const Operands& in, const Shape& shape, const Index& starts, Extent run) {
  require(in.like_first(2).shape() == shape, "its updates do not fit its indices");
  const std::string reduction = in.node.text("reduction", "none");
  const Tensor y = in.copy(in[0]);
  with_type(y.type(), [&]<class T>(T) {
    for (const T* update = in[2].elements<const T>().data(); const Extent start : starts) {
      for (T& value : y.elements<T>().subspan(start, run)) value = reduced(reduction, value, *update++);
    }
  });
  return {y};
}

Tensors scatter_slices(const Operands& in) {
  const Slices slices(in, 0);
  return scattered(in, slices.shape, slices.starts, slices.length);
}

const char* lacks_mean(const Node& node) { return node.text("reduction", "none") == "mean" ? "a mean" : nullptr; }

constexpr Table<Operator> kIndexingOperators{
    {"Gather", gather},
    {"GatherElements", [](const Operands& in) { return runs_at(in, in[1].shape(), element_offsets(in), 1); }},
    {"GatherND", gather_slices},
    {"ScatterElements", [](const Operands& in) { return scattered(in, in[1].shape(), element_offsets(in), 1); }, false,
     0, lacks_mean},
    {"ScatterND", scatter_slices, false, 0, lacks_mean},
};

}  // namespace

std::span<const Operator> indexing_operators() { return kIndexingOperators; }

}  // namespace tercel::cpu
