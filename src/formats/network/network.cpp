#include "formats/network/network.h"

#include "graph/edit.h"

namespace tercel {
namespace {

Type picture_batch(int channels, std::optional<Size> size) {
  return Type::tensor(ElementType::float32,
                      Dims{Dim::symbol("batch"), channels, size ? Dim(size->height) : Dim::symbol("height"),
                           size ? Dim(size->width) : Dim::symbol("width")});
}

}  // namespace

NetworkBuilder::NetworkBuilder(int channels, std::optional<Size> size)
    : builder_("model"), input_(builder_, builder_.input("images", picture_batch(channels, size))) {}

void NetworkBuilder::finish(const Exprs& outputs, ModelFile& file) && {
  for (const Expr& output : outputs) builder_.output(output.name());
  GraphModel model = std::move(builder_).model({{"", kBuiltOpset}});
  declare_outputs(model);
  file.graph = std::make_shared<GraphModel>(std::move(model));
}

}  // namespace tercel
