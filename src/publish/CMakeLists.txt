tercel_layer(publish
  USES keys ocr
  SOURCES console.cpp job_record.cpp jsonl_file.cpp predictors.cpp publisher.cpp run_folder.cpp run_log.cpp saver.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
