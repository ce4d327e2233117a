#include "passes/passes.h"
#include "passes/rebuild.h"

namespace tercel {

void embed_layers(GraphModel& model, std::span<const std::string> maps, std::size_t kept) {
  rebuild_outputs(model, "embed", [&](const Expr& input, Exprs& outputs) {
    Exprs means;
    for (const std::string& map : maps) means.push_back(op("GlobalAveragePool", {Expr(input.builder(), map)}));
    outputs.erase(outputs.begin(), outputs.end() - static_cast<std::ptrdiff_t>(kept));
    outputs.insert(outputs.begin(), op("Flatten", {concat(means, 1)}));
  });
}

void expose_layers(GraphModel& model, std::span<const std::string> maps, int channels) {
  rebuild_outputs(model, "expose", [&](const Expr& input, Exprs& outputs) {
    for (const std::string& map : maps) outputs.push_back(slice({input.builder(), map}, 1, 0, channels));
  });
}

}  // namespace tercel
