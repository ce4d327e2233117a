tercel_layer(predict
  USES backends fetch geometry load media preprocess spec tasks
  SOURCES
    auto_backend.cpp blur.cpp call.cpp dispatcher.cpp inference.cpp model.cpp regions.cpp step.cpp text_lines.cpp
    tiles.cpp trackers.cpp unmet_options.cpp validation.cpp worker.cpp
  LIBRARIES opencv_inside)
