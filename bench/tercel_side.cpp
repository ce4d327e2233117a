// Tercel's side of compare.py. It loads a model, and then answers each line of input with one line of JSON:
//
//   bare            the runtime's forward pass alone, on all cores
//   bare-streams    the same with as many passes side by side as the pipeline runs
//   files SOURCE    file to result through the pipeline
//   stages SOURCE   one picture at a time, with the time of each stage
//
// Times are milliseconds for each picture. Usage: bench_tercel MODEL BACKEND

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "backends/registry.h"
#include "base/cores.h"
#include "base/stopwatch.h"
#include "formats/model_file.h"
#include "tercel/model.h"

namespace tercel {
namespace {

/// A program with a filled input for each of its streams.
class BarePass {
 public:
  BarePass(const std::string& model, const std::string& backend, bool throughput) {
    const ModelFile file = open_model(model);
    const CompileOptions options{.device = "cpu", .threads = available_cores(), .throughput = throughput};
    program_ = choose_backend(backend, file.runs_as(), options).load().compile({file.path}, options);
    for (int stream = 0; stream < program_->streams(); ++stream) {
      requests_.push_back(program_->create_request());
      std::ranges::fill(requests_.back()->input(0, program_->signature().inputs[0].shape).elements<float>(), 0.5F);
    }
  }

  double measure() const {
    constexpr std::size_t kPasses = 40;
    const std::size_t each = std::max<std::size_t>(kPasses / requests_.size(), 10);
    const Stopwatch watch;
    std::vector<std::jthread> threads;
    threads.reserve(requests_.size());
    for (const auto& request : requests_) {
      threads.emplace_back([&] {
        for (std::size_t pass = 0; pass < each; ++pass) request->run();
      });
    }
    threads.clear();
    return watch.elapsed() / static_cast<double>(each * requests_.size());
  }

 private:
  std::unique_ptr<Program> program_;
  std::vector<std::unique_ptr<Request>> requests_;
};

std::string through_pipeline(const Model& model, const std::string& source) {
  const Stopwatch watch;
  int count = 0;
  for (const Result& result : model.predict(source)) {
    if (result.error) throw Error(*result.error);
    ++count;
  }
  return fmt::format(R"({{"total": {}}})", watch.elapsed() / count);
}

std::string one_at_a_time(const Model& model, const std::string& location) {
  const Stopwatch watch;
  Speed sum;
  int count = 0;
  Source source(location);
  for (; const std::optional<Input> input = source.next(); ++count) {
    const Speed speed = model.predict_one(*input).speed;
    sum.preprocess += speed.preprocess;
    sum.postprocess += speed.postprocess;
  }
  return fmt::format(R"({{"total": {}, "preprocess": {}, "postprocess": {}}})", watch.elapsed() / count,
                     sum.preprocess / count, sum.postprocess / count);
}

void serve(const std::string& path, const std::string& backend) {
  const BarePass bare(path, backend, false);
  const BarePass bare_streams(path, backend, true);
  const Model latency = Model::load(path, {.backend = backend});
  const Model throughput = Model::load(path, {.backend = backend, .performance = Performance::throughput});
  for (std::string line; std::getline(std::cin, line);) {
    const std::string source = line.substr(line.find(' ') + 1);
    if (line.starts_with("bare")) {
      std::cout << fmt::format(R"({{"total": {}}})", (line == "bare" ? bare : bare_streams).measure());
    } else {
      std::cout << (line.starts_with("files") ? through_pipeline(throughput, source) : one_at_a_time(latency, source));
    }
    std::cout << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace tercel

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("Usage: bench_tercel MODEL BACKEND");
  tercel::serve(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
