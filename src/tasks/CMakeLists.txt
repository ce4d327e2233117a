tercel_layer(tasks
  USES spec
  SOURCES
    detections.cpp kernels.cpp masks.cpp nms.cpp postprocess.cpp recognise.cpp
    layouts/detr.cpp layouts/final_rows.cpp layouts/raw.cpp layouts/yolov5.cpp
  LIBRARIES PkgConfig::highway)
