tercel_layer(ocr USES pipeline SOURCES ocr.cpp stages.cpp)
