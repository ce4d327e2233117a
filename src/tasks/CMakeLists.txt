tercel_layer(tasks
  USES spec
  SOURCES
    kernels.cpp masks.cpp nms.cpp postprocess.cpp recognise.cpp
    results/classify.cpp results/detect.cpp results/obb.cpp results/pose.cpp results/segment.cpp
    layouts/detr.cpp layouts/final_rows.cpp layouts/raw.cpp layouts/yolov5.cpp
  LIBRARIES PkgConfig::highway)
