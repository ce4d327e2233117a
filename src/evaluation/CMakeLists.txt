tercel_layer(evaluation
  USES fetch formats geometry media spec values
  SOURCES
    class_folders.cpp class_scorer.cpp curves.cpp dataset.cpp label_masks.cpp labels.cpp map_files.cpp map_scorers.cpp
    matching.cpp object_scorer.cpp scorer.cpp splits.cpp
  LIBRARIES opencv_inside)
