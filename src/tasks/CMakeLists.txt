tercel_layer(tasks
  USES geometry spec
  SOURCES
    dense.cpp kernels.cpp map_rows.cpp masks.cpp merge.cpp nms.cpp postprocess.cpp recognise.cpp
    results/classify.cpp results/depth.cpp results/detect.cpp results/features.cpp results/obb.cpp results/pose.cpp
    results/reading_order.cpp results/segment.cpp results/semantic.cpp results/text_lines.cpp results/text_reading.cpp
    layouts/detr.cpp layouts/each_class.cpp layouts/final_rows.cpp layouts/one_to_one.cpp layouts/raw.cpp
    layouts/yolov5.cpp
  LIBRARIES opencv_inside PkgConfig::clipper PkgConfig::highway)
tercel_vector_code(kernels.cpp)
