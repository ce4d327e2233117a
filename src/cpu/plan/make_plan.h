#pragma once

#include <optional>
#include <string>

#include "cpu/kernels/dots.h"
#include "cpu/plan/plan.h"
#include "graph/inference/inference.h"
#include "tercel/size.h"

namespace tercel::cpu {

struct PlanOptions {
  int threads = 1;            ///< For packing the weights.
  Size usual_size{640, 640};  ///< Of a picture. It chooses among methods, and any other size runs too.
  const Kernels* kernels = &best_kernels();
  const DotKernels* for_codes = best_dot_kernels(/*takes_codes=*/true, /*may_use_tiles=*/false);
  const DotKernels* for_halves = nullptr;  ///< If set, the layers that gain by it multiply in bfloat16.
  bool is_plain = false;                   ///< No rewrite and no kernel: what the tests hold those to.
};

/// Values for the inputs' open sizes: one picture of this size.
SymbolValues usual_sizes(const Inference& inference, Size picture);

/// What keeps the model from being planned, such as "the operator GRU". `inference` is that of the model.
std::optional<std::string> obstacle_to_plan(const GraphModel& model, const Inference& inference);

/// For a model that has no obstacle. The plan's inputs are the graph's required ones, and it borrows nothing.
Plan make_plan(const GraphModel& model, const Inference& inference, const PlanOptions& options);

}  // namespace tercel::cpu
