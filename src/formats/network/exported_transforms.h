#pragma once

#include "graph/graph.h"
#include "spec/model_info.h"

namespace tercel {

/// Makes a classifier's export do what its checkpoint does at `metadata.imgsz`, which becomes the size of the input
/// that its transforms make. Only transforms that hold at any imgsz give way to one that the user has chosen.
/// Their normalisation moves into the graph, where every program that runs the file gets it.
void settle_transforms(GraphModel& model, Metadata& metadata, bool imgsz_is_chosen);

}  // namespace tercel
