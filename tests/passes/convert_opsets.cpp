// tercel_convert_opsets FILE...
//
// Writes each ONNX file in every operator set, as FILE.11 and so on. For a set that it cannot be taken to, it prints
// "FILE.11<tab>cause".

#include <fmt/core.h>

#include "base/file.h"
#include "base/text.h"
#include "graph/onnx/onnx.h"
#include "passes/passes.h"

int main(int argc, char** argv) {
  using namespace tercel;
  for (const std::string file : std::span(argv + 1, argv + argc)) {
    const GraphModel given = read_onnx_file(file);
    for (std::int64_t opset = kOldestExportOpset; opset <= kNewestExportOpset; ++opset) {
      const std::string target = fmt::format("{}.{}", file, opset);
      try {
        GraphModel model = given;
        convert_opset(model, opset);
        File::create(target).write(write_onnx(model));
      } catch (const Error& error) {
        fmt::print("{}\t{}\n", target, printable(error.what()));
      }
    }
  }
}
