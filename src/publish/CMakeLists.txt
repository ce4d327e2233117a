tercel_layer(publish
  USES keys ocr
  SOURCES
    console.cpp earlier_lines.cpp job_record.cpp jsonl_file.cpp line_name.cpp predictors.cpp publisher.cpp
    run_folder.cpp run_log.cpp saver.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
