#include "backends/adapter.h"

#include <algorithm>
#include <limits>
#include <optional>

namespace tercel {
namespace {

/// What to do at one input or output.
struct Conversion {
  std::optional<Quantization> quantization;
  bool moves_channels = false;

  bool is_needed() const { return quantization || moves_channels; }
};

/// Calls `visit` with the elements, if they are of a type that a file can quantise to. Says whether they are.
bool visit_integers(const Tensor& tensor, auto visit) {
  switch (tensor.type()) {
    case ElementType::int8: visit(tensor.elements<std::int8_t>()); return true;
    case ElementType::uint8: visit(tensor.elements<std::uint8_t>()); return true;
    case ElementType::int16: visit(tensor.elements<std::int16_t>()); return true;
    default: return false;
  }
}

std::optional<Quantization> quantization_of(const Port& port, const Interface& interface) {
  const auto found = interface.quantizations.find(port.name);
  if (found == interface.quantizations.end() || !visit_integers(Tensor(port.type, {0}), [](auto) {}))
    return std::nullopt;
  return found->second;
}

/// It truncates, as Ultralytics does.
void quantize(const Tensor& from, Quantization quantization, const Tensor& to) {
  visit_integers(to, [&]<class T>(std::span<T> levels) {
    constexpr float kLowest = std::numeric_limits<T>::min();
    constexpr float kHighest = std::numeric_limits<T>::max();
    std::ranges::transform(from.elements<const float>(), levels.begin(), [&](float value) {
      return static_cast<T>(std::clamp(value / quantization.scale + quantization.zero, kLowest, kHighest));
    });
  });
}

void dequantize(const Tensor& from, Quantization quantization, const Tensor& to) {
  visit_integers(from, [&](auto levels) {
    std::ranges::transform(levels, to.elements<float>().begin(), [quantization](auto level) {
      return (static_cast<float>(level) - quantization.zero) * quantization.scale;
    });
  });
}

Shape channels_first(const Shape& shape) { return {shape[0], shape[3], shape[1], shape[2]}; }

void move_channels(const Tensor& from, const Tensor& to) {
  constexpr std::size_t kPixelsAtOnce = 64;  // Both sides of such a tile stay in the first cache.
  const auto channels = static_cast<std::size_t>(from.shape()[3]);
  const auto pixels = static_cast<std::size_t>(from.shape()[1] * from.shape()[2]);
  for (std::int64_t picture = 0; picture < from.shape()[0]; ++picture) {
    const std::span source = from[picture].elements<const float>();
    const std::span target = to[picture].elements<float>();
    for (std::size_t first = 0; first < pixels; first += kPixelsAtOnce) {
      for (std::size_t channel = 0; channel < channels; ++channel) {
        for (std::size_t pixel = first; pixel < std::min(first + kPixelsAtOnce, pixels); ++pixel)
          target[channel * pixels + pixel] = source[pixel * channels + channel];
      }
    }
  }
}

class AdaptedRequest final : public Request {
 public:
  AdaptedRequest(std::unique_ptr<Request> inner, const Conversion& input, std::span<const Conversion> outputs)
      : inner_(std::move(inner)), input_(input), outputs_(outputs), floats_(outputs.size()), maps_(outputs.size()) {}

  Tensor input(std::size_t index, const Shape& shape) override {
    levels_ = inner_->input(index, shape);
    return input_.quantization ? values_.resize(ElementType::float32, shape) : levels_;
  }

  std::vector<Tensor> run() override {
    if (input_.quantization) quantize(values_.tensor(), *input_.quantization, levels_);
    std::vector<Tensor> results = inner_->run();
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (const std::optional<Quantization>& quantization = outputs_[i].quantization) {
        dequantize(results[i], *quantization, floats_[i].resize(ElementType::float32, results[i].shape()));
        results[i] = floats_[i].tensor();
      }
      if (outputs_[i].moves_channels) {
        move_channels(results[i].to_float32(),
                      maps_[i].resize(ElementType::float32, channels_first(results[i].shape())));
        results[i] = maps_[i].tensor();
      }
    }
    return results;
  }

 private:
  std::unique_ptr<Request> inner_;
  const Conversion& input_;
  std::span<const Conversion> outputs_;
  TensorBuffer values_;
  Tensor levels_;
  std::vector<TensorBuffer> floats_;
  std::vector<TensorBuffer> maps_;
};

class AdaptedProgram final : public Program {
 public:
  AdaptedProgram(std::unique_ptr<Program> inner, Conversion input, std::vector<Conversion> outputs)
      : inner_(std::move(inner)), input_(input), outputs_(std::move(outputs)), signature_(inner_->signature()) {
    if (input_.quantization) signature_.inputs.front().type = ElementType::float32;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      Port& port = signature_.outputs[i];
      if (outputs_[i].is_needed()) port.type = ElementType::float32;
      if (outputs_[i].moves_channels) port.shape = channels_first(port.shape);
    }
  }

  const Signature& signature() const override { return signature_; }
  int concurrency() const override { return inner_->concurrency(); }
  Placement placement() const override { return inner_->placement(); }
  std::optional<ShapeRange> range() const override { return inner_->range(); }
  std::string save() const override { return inner_->save(); }

  std::unique_ptr<Request> create_request() const override {
    return std::make_unique<AdaptedRequest>(inner_->create_request(), input_, outputs_);
  }

 private:
  std::unique_ptr<Program> inner_;
  Conversion input_;
  std::vector<Conversion> outputs_;
  Signature signature_;
};

}  // namespace

std::unique_ptr<Program> adapt(std::unique_ptr<Program> program, const Interface& interface) {
  const Signature& signature = program->signature();
  if (signature.inputs.size() != 1) return program;
  const Shape& picture = signature.inputs.front().shape;
  const bool has_channels_last = interface.maps_follow_input && picture.size() == 4 && picture[3] != kDynamic &&
                                 (picture[1] == kDynamic || picture[3] < picture[1]);
  const Conversion input{quantization_of(signature.inputs.front(), interface)};
  std::vector<Conversion> outputs;
  outputs.reserve(signature.outputs.size());
  for (const Port& port : signature.outputs)
    outputs.push_back({quantization_of(port, interface), has_channels_last && port.shape.size() == 4});
  if (!input.is_needed() && std::ranges::none_of(outputs, &Conversion::is_needed)) return program;
  return std::make_unique<AdaptedProgram>(std::move(program), input, std::move(outputs));
}

}  // namespace tercel
