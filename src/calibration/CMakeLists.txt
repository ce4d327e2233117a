tercel_layer(calibration
  USES cpu evaluation graph media passes preprocess spec
  SOURCES calibrate.cpp calibration.cpp histogram.cpp pictures.cpp quantise.cpp rounded_weights.cpp survey.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
