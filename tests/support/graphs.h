#pragma once

#include "backends/registry.h"
#include "base/text.h"
#include "graph/edit.h"
#include "graph/expr.h"
#include "graph/onnx/onnx.h"
#include "support/testing.h"

// Runs graphs with ONNX Runtime, the oracle for numbers.

namespace tercel::test {

inline Tensor noise(Random& random, Shape shape, double lowest = -1) {
  Tensor tensor(ElementType::float32, std::move(shape));
  std::ranges::generate(tensor.elements<float>(), [&] { return static_cast<float>(random.real(lowest, 1)); });
  return tensor;
}

inline std::vector<Tensor> run_graph(const GraphModel& model, const Tensor& input) {
  const auto program = named_backend("onnxruntime").load().compile({.bytes = as_bytes(write_onnx(model))}, {});
  const auto request = program->create_request();
  std::ranges::copy(input.elements<const float>(), request->input(0, input.shape()).elements<float>().begin());
  std::vector<Tensor> outputs = request->run();
  for (Tensor& output : outputs) output = Tensor::of(output.shape(), output.to_float32().elements<const float>());
  return outputs;
}

/// `compute` takes an Expr, and gives one or several.
GraphModel graph_of(const Dims& input, const auto& compute) {
  GraphBuilder builder("test");
  for (const Expr& output :
       Exprs{compute(Expr(builder, builder.input("x", Type::tensor(ElementType::float32, input))))}) {
    builder.output(output.name());
  }
  GraphModel model = std::move(builder).model({{"", kBuiltOpset}});
  declare_outputs(model);
  return model;
}

Tensor evaluate(const Tensor& input, const auto& compute) {
  return run_graph(graph_of(Dims(input.shape().begin(), input.shape().end()), compute), input).front();
}

inline void expect_near(const Tensor& ours, const Tensor& expected, float tolerance) {
  ASSERT_EQ(ours.shape(), expected.shape());
  for (std::size_t i = 0; i < ours.count(); ++i) {
    ASSERT_NEAR(ours.elements<const float>()[i], expected.elements<const float>()[i], tolerance) << "element " << i;
  }
}

}  // namespace tercel::test
