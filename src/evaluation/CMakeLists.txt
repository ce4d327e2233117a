tercel_layer(evaluation
  USES fetch formats geometry media spec values
  SOURCES
    class_folders.cpp class_match.cpp class_scorer.cpp coco.cpp coco_shapes.cpp curves.cpp dataset.cpp drift.cpp
    label_masks.cpp labels.cpp map_files.cpp map_scorers.cpp matching.cpp object_scorer.cpp picture_record.cpp
    scorer.cpp splits.cpp
  LIBRARIES nlohmann_json::nlohmann_json opencv_inside)
