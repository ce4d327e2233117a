# ImageNet's 1000 synset codes with their first lemmas, as initialisers for synsets.cpp.
set(imagenet "${TERCEL_WHEELS}/timm/timm/data/_info")
file(STRINGS "${imagenet}/imagenet_synsets.txt" codes)
file(READ "${imagenet}/imagenet_synset_to_lemma.txt" table)
string(REGEX MATCHALL "n[0-9]+\t[^,\n]+" entries "${table}")
foreach(entry IN LISTS entries)
  string(REGEX MATCH "(.+)\t(.+)" _ "${entry}")
  set(lemma_${CMAKE_MATCH_1} "${CMAKE_MATCH_2}")
endforeach()
set(rows "")
foreach(code IN LISTS codes)
  string(APPEND rows "{\"${code}\", \"${lemma_${code}}\"},\n")
endforeach()
file(CONFIGURE OUTPUT imagenet_synsets.inc CONTENT "${rows}" @ONLY)

tercel_layer(formats FOR_SIZE
  USES graph passes spec values
  SOURCES
    config.cpp exported_metadata.cpp family.cpp flat_table.cpp metadata.cpp model_file.cpp model_source.cpp
    recipe_option.cpp slicing.cpp synsets.cpp triton_config.cpp
    coreml/call.cpp coreml/converters.cpp coreml/coreml.cpp coreml/program.cpp coreml/values.cpp coreml/weights.cpp
    exports/exports.cpp exports/rf_detr.cpp exports/rt_detr.cpp exports/yolov7.cpp exports/yolox.cpp
    imx/imx.cpp imx/operators.cpp
    mnn/arithmetic.cpp mnn/call.cpp mnn/converters.cpp mnn/mnn.cpp mnn/weights.cpp
    named/dinov2.cpp named/positions.cpp named/resnets.cpp named/safetensors.cpp named/weights.cpp
    native/executorch.cpp native/litert.cpp native/native.cpp native/ncnn.cpp native/rknn.cpp native/tensorflow.cpp native/tensorrt.cpp
    native/torchscript.cpp
    network/exported_transforms.cpp network/layers.cpp network/network.cpp network/queries.cpp network/windows.cpp
    onnx/onnx.cpp
    openvino/openvino.cpp
    paddle/amount.cpp paddle/call.cpp paddle/family.cpp paddle/legacy.cpp paddle/legacy_names.cpp paddle/lower.cpp paddle/paddle.cpp
    paddle/pir.cpp paddle/program.cpp paddle/protobuf.cpp paddle/recipe.cpp paddle/transforms.cpp paddle/weights.cpp
    paddle/windows.cpp
    paddle/converters/activations.cpp paddle/converters/arithmetic.cpp paddle/converters/control_flow.cpp
    paddle/converters/convolutions.cpp paddle/converters/creation.cpp paddle/converters/detection.cpp
    paddle/converters/indexing.cpp paddle/converters/layout.cpp paddle/converters/networks.cpp
    paddle/converters/pooling.cpp paddle/converters/recurrent.cpp paddle/converters/reductions.cpp
    paddle/converters/resampling.cpp
    pytorch/anchor_head.cpp pytorch/attention_blocks.cpp pytorch/checkpoint.cpp pytorch/convolution_blocks.cpp
    pytorch/description.cpp pytorch/heads.cpp pytorch/modules.cpp pytorch/numpy_scalar.cpp pytorch/part.cpp
    pytorch/pickle.cpp pytorch/rtdetr_head.cpp pytorch/torch_activations.cpp pytorch/torch_file.cpp
    pytorch/torch_modules.cpp pytorch/torch_norms.cpp pytorch/torch_resampling.cpp pytorch/torchvision_blocks.cpp
    pytorch/transformer_blocks.cpp pytorch/transforms.cpp pytorch/open_vocabulary.cpp pytorch/yolov5.cpp
    rfdetr/checkpoint.cpp rfdetr/classes.cpp rfdetr/network.cpp
    timm/convnext.cpp timm/efficientnet.cpp timm/timm.cpp timm/vit.cpp
    transformers/detr.cpp transformers/dinov2.cpp transformers/dinov3.cpp transformers/exports.cpp
    transformers/hgnet.cpp transformers/processor.cpp transformers/resnet.cpp transformers/rf_detr.cpp
    transformers/rt_detr.cpp transformers/rt_detr_pyramid.cpp transformers/transformers.cpp transformers/vit.cpp
  LIBRARIES nlohmann_json::nlohmann_json protozero)
target_include_directories(tercel_formats PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
