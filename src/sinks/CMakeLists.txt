tercel_layer(sinks
  USES evaluation fetch formats geometry media spec
  SOURCES
    console.cpp console_sink.cpp counts.cpp csv_sink.cpp detections_sink.cpp folder_sink.cpp jsonl_sink.cpp outputs.cpp
    run_folder.cpp saved_video.cpp val_files.cpp window_sink.cpp worst_pictures.cpp zone_sink.cpp
    dataset/dataset_sink.cpp dataset/forms.cpp
    job/earlier_lines.cpp job/job_record.cpp job/jsonl_file.cpp job/line_name.cpp
    render/canvas.cpp render/coco_json.cpp render/crop.cpp render/csv.cpp render/draw.cpp render/draw_zones.cpp
    render/json.cpp render/label_file.cpp render/pixel_maps.cpp render/plots.cpp render/save_picture.cpp
    render/side_by_side.cpp render/summary.cpp
  LIBRARIES nlohmann_json::nlohmann_json opencv_inside)

tercel_module(lettering SOURCES render/lettering.cpp LIBRARIES PkgConfig::pango)
