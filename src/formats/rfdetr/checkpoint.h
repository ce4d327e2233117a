#pragma once

#include "formats/model_file.h"
#include "formats/pytorch/torch_file.h"

namespace tercel {

// RF-DETR's .pth: a state dict under `model`, with its settings under `model_config` or `args`.

bool is_rf_detr(const pickle::Object& root);

ModelFile open_rf_detr(TorchFile& torch);

}  // namespace tercel
