#include "tasks/results/results.h"

namespace tercel {

void add_embedding(const Tensor& means, Result& result) {
  const Tensor floats = means.to_float32();
  result.embedding.assign(floats.elements<const float>().begin(), floats.elements<const float>().end());
}

void add_feature_maps(std::span<const Tensor> maps, std::span<const Layer> layers, Result& result) {
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const Tensor map = maps[layer].to_float32();
    if (map.rank() != 3) continue;
    FeatureMap& features = result.feature_maps.emplace_back(static_cast<int>(layer), layers[layer].type);
    for (std::int64_t channel = 0; channel < map.shape()[0]; ++channel) {
      const std::span<const float> values = map[channel].elements<const float>();
      features.channels.push_back(
          {{static_cast<int>(map.shape()[2]), static_cast<int>(map.shape()[1])}, {values.begin(), values.end()}});
    }
  }
}

}  // namespace tercel
