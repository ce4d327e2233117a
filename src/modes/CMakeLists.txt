tercel_layer(modes
  USES publish
  SOURCES
    benchmark.cpp call.cpp checks.cpp export.cpp export_graph.cpp export_target.cpp held_models.cpp inspect.cpp
    measuring.cpp predict.cpp report_files.cpp session.cpp shapes.cpp val.cpp validation.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
