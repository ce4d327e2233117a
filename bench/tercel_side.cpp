// Tercel's side of the benchmarks. It takes the keys of `tercel predict`, and answers each line of input with one of
// JSON:
//
//   files SOURCE    file to result through the pipeline
//   single SOURCE   one picture at a time: the median, and the mean of each stage
//   bare BACKEND    that runtime's forward pass alone, on all cores
//   beside BACKEND  the same with a pass on each core
//   work SOURCE     the multiply-adds that the runtime does for a picture, and the machine's peak for a second
//
// Times are milliseconds for each picture.

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <thread>

#include "arithmetic.h"
#include "backends/registry.h"
#include "base/cores.h"
#include "base/stopwatch.h"
#include "keys/settings.h"
#include "load/sparse_head.h"
#include "tercel/model.h"

namespace tercel {
namespace {

/// A program with a filled input for each of its requests.
class BarePass {
 public:
  BarePass(const std::string& model, const std::string& backend, int concurrency) {
    const ModelFile file = open_model(model);
    const CompileOptions options{
        .device = DeviceName::parse("cpu"), .threads = available_cores(), .concurrency = concurrency};
    program_ = named_backend(backend).load().compile({file.path}, options);
    while (std::ssize(requests_) < program_->concurrency()) {
      requests_.push_back(program_->create_request());
      std::ranges::fill(requests_.back()->input(0, program_->signature().inputs[0].shape).elements<float>(), 0.5F);
    }
  }

  std::string measure() const {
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
    return fmt::format(R"({{"total": {}}})", watch.elapsed() / static_cast<double>(each * requests_.size()));
  }

 private:
  std::unique_ptr<Program> program_;
  std::vector<std::unique_ptr<Request>> requests_;
};

class Side {
 public:
  explicit Side(Settings settings) : settings_(std::move(settings)) {}

  std::string answer(const std::string& line) {
    const std::string question = line.substr(0, line.find(' '));
    const std::string subject = line.substr(line.find(' ') + 1);
    if (question == "files") return through_pipeline(subject);
    if (question == "single") return one_at_a_time(subject);
    if (question == "work") return work(subject);
    return bare_.try_emplace(line, settings_.model, subject, question == "bare" ? 1 : available_cores())
        .first->second.measure();
  }

 private:
  const Model& model(Performance performance) {
    settings_.load.performance = performance;
    if (!models_.contains(performance)) models_.emplace(performance, Model::load(settings_.model, settings_.load));
    return models_.at(performance);
  }

  std::string through_pipeline(const std::string& source) {
    const Model& loaded = model(Performance::throughput);
    const Stopwatch watch;
    int count = 0;
    for (const Result& result : loaded.predict(source, settings_.predict)) {
      if (result.error) throw Error(*result.error);
      ++count;
    }
    return fmt::format(R"({{"total": {}, "runtime": "{}"}})", watch.elapsed() / count, loaded.runtime());
  }

  std::string one_at_a_time(const std::string& location) {
    const Model& loaded = model(Performance::latency);
    std::vector<double> times;
    Speed sum;
    for (Source source(location); const std::optional<Input> input = source.next();) {
      const Stopwatch watch;
      const Speed speed = loaded.predict_one(*input, settings_.predict).speed;
      times.push_back(watch.elapsed());
      sum.preprocess += speed.preprocess;
      sum.postprocess += speed.postprocess;
    }
    std::ranges::sort(times);
    const auto count = static_cast<double>(times.size());
    return fmt::format(R"({{"total": {}, "preprocess": {}, "postprocess": {}, "runtime": "{}"}})",
                       times.at(times.size() / 2), sum.preprocess / count, sum.postprocess / count, loaded.runtime());
  }

  std::string work(const std::string& source) {
    const ModelFile file = open_model(settings_.model).held();
    const GraphModel trunk = make_sparse(file, file.metadata).value.value().split.trunk;
    double sum = 0;
    int count = 0;
    for (const Result& result : model(Performance::throughput).predict(source, settings_.predict)) {
      sum += count_multiply_adds(trunk, result.geometry.size());
      ++count;
    }
    return fmt::format(R"({{"work": {}, "peak": {}}})", sum / count, measure_peak());
  }

  Settings settings_;
  std::map<Performance, Model> models_;
  std::map<std::string, BarePass> bare_;
};

}  // namespace
}  // namespace tercel

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  tercel::Side side(tercel::read_settings(tercel::parse_arguments(words), tercel::Mode::predict));
  for (std::string line; std::getline(std::cin, line);) std::cout << side.answer(line) << '\n' << std::flush;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
