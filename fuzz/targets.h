#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include "graph/inference/inference.h"

// Each target feeds its input to a parser, and what that accepts to the code behind it. An exception is an answer;
// a crash, a hang, a sanitizer's report or an abort for a broken property is a finding.

/// Runs the target that TERCEL_FUZZ_TARGET names.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);  // NOLINT: libFuzzer's name.

namespace tercel::fuzz {

/// The input of these holds several files, with this between them.
inline constexpr std::string_view kNextFile = "\n==next file==\n";
void checkpoint(std::string_view pickle_and_storages);
void paddle(std::string_view program_weights_and_yaml);
void coreml(std::string_view model_and_weights);
void transformers(std::string_view config_processor_and_weights);

/// Any format that is one file: ONNX, MNN, and the containers of the vendors' formats.
void model(std::string_view file);

/// Runs the model on Tercel's own back end, with its kernels and without.
void run_if_small(const GraphModel& model, const Inference& inference);
void plan(std::string_view onnx);

void metadata(std::string_view text);
void dim(std::string_view text);
void labels(std::string_view text);
/// A word on each line.
void arguments(std::string_view text);
/// A path, and then a header as "name: value" or a field as "name=value" on each line.
void request(std::string_view text);

}  // namespace tercel::fuzz
