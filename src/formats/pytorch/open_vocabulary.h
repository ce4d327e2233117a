#pragma once

#include <optional>
#include "formats/pytorch/part.h"
#include "spec/model_info.h"

namespace tercel {

// YOLO-World and YOLOE compare a picture with a text for each class. A checkpoint keeps those texts' vectors, so no
// text encoder is needed. Texts here are [1 or batch, classes, width].

/// [classes, width], if the model has them.
std::optional<Tensor> read_class_vectors(const Part& model);

/// Throws unless each vector has a name. A model whose classes were never set has random vectors, and numbers for
/// names.
void check_classes_are_set(const Metadata& metadata);

/// C2fAttn: a block that weighs each pixel by its likeness to the nearest text.
Expr guided_block(const Part& m, const Expr& x, const Expr& texts);

/// ImagePoolingAttn: the texts, changed by what the maps show.
Expr texts_after_looking(const Part& m, const Exprs& maps, const Expr& texts);

/// A map of logits, with a channel for each class. `embedder` gives each pixel a vector, which `comparer` scores.
Expr likeness_to_texts(const Part& embedder, const Part& comparer, const Expr& map, const Tensor& class_vectors);

}  // namespace tercel
