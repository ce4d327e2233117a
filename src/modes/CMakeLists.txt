tercel_layer(modes
  USES evaluation ocr output
  SOURCES
    arguments.cpp benchmark.cpp call.cpp checks.cpp console.cpp export.cpp export_graph.cpp export_keys.cpp inspect.cpp
    job_record.cpp jsonl_file.cpp key_table.cpp keys.cpp measuring.cpp predict.cpp predictors.cpp publisher.cpp
    report_files.cpp run_folder.cpp run_log.cpp saver.cpp session.cpp shapes.cpp val.cpp val_keys.cpp validation.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
