#include "pipeline/contest.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <limits>

#include "base/error.h"
#include "base/stopwatch.h"

namespace tercel {
namespace {

constexpr int kRounds = 4;
constexpr double kClearWin = 0.97;  // Of the time. A closer race goes to the one that starts sooner.

/// Stripes at several scales, from 0 to 1. Zeros would hide a runtime that computes something else.
void fill_with_pattern(const Tensor& input) {
  const auto level = [](std::size_t i) {
    return static_cast<std::uint8_t>(i % 97 + i / 1021 % 61 + i / 20011 % 7 * 14);
  };
  for (std::size_t i = 0; i < input.count(); ++i) {
    const float value = static_cast<float>(level(i)) / 255;
    if (input.type() == ElementType::float32) input.elements<float>()[i] = value;
    if (input.type() == ElementType::float16) input.elements<std::uint16_t>()[i] = to_float16(value);
    if (input.type() == ElementType::uint8) input.elements<std::uint8_t>()[i] = level(i);
  }
}

class Entrant {
 public:
  Entrant(const Compiler& compiler, Setup setup, const Shape& input)
      : setup_(setup),
        program_(compiler.compile(setup, setup.backend->compiles_ahead ? input : Shape())),
        input_(input) {
    for (int stream = 0; stream < program_->streams(); ++stream) requests_.push_back(program_->create_request());
    measure();  // The first pass sets memory aside.
    fill_with_pattern(requests_.front()->input(0, input));
    for (const Tensor& output : requests_.front()->run()) {
      const Tensor floats = output.to_float32();
      outputs_.emplace_back(floats.elements<const float>().begin(), floats.elements<const float>().end());
    }
  }

  double measure() const {
    std::vector<Request*> requests(requests_.size());
    std::ranges::transform(requests_, requests.begin(), &std::unique_ptr<Request>::get);
    return run_side_by_side(requests, input_);
  }

  /// Rounding differs between runtimes. A quantised model's steps, or a wrong kernel, differ by more.
  bool agrees_with(const Entrant& other) const {
    const auto is_close = [](float a, float b) { return std::abs(a - b) <= 1e-3F * std::max(1.0F, std::abs(a)); };
    return std::ranges::equal(outputs_, other.outputs_,
                              [&](const auto& a, const auto& b) { return std::ranges::equal(a, b, is_close); });
  }

  const Setup& setup() const { return setup_; }

  Winner win() && {
    requests_.clear();
    return {setup_, std::move(program_)};
  }

 private:
  Setup setup_;
  std::unique_ptr<Program> program_;
  std::vector<std::unique_ptr<Request>> requests_;
  Shape input_;
  std::vector<std::vector<float>> outputs_;
};

/// They take turns, and each counts with its best time, since other work on the machine only ever adds to it.
bool is_faster(const Entrant& challenger, const Entrant& holder) {
  double challenge = std::numeric_limits<double>::infinity();
  double record = challenge;
  for (int round = 0; round < kRounds; ++round) {
    challenge = std::min(challenge, challenger.measure());
    record = std::min(record, holder.measure());
  }
  return challenge < kClearWin * record;
}

}  // namespace

std::string Contest::name() const {
  std::string text = fmt::format("{}", fmt::join(streams, " "));
  for (const BackendEntry* backend : backends) text.append(" ").append(backend->module.file);
  return text;
}

double run_side_by_side(std::span<Request* const> requests, const Shape& input) {
  for (Request* request : requests) fill_with_pattern(request->input(0, input));
  const Stopwatch watch;
  std::vector<std::future<void>> passes;
  for (Request* request : requests.subspan(1))
    passes.push_back(std::async(std::launch::async, [request] { request->run(); }));
  requests.front()->run();
  for (std::future<void>& pass : passes) pass.get();
  return watch.elapsed() / static_cast<double>(requests.size());
}

Winner hold_contest(const Contest& contest, const Compiler& compiler, const Shape& input) {
  auto holder = std::make_unique<Entrant>(compiler, contest.first(), input);
  const auto challenge = [&](const Setup& setup) {
    try {
      auto challenger = std::make_unique<Entrant>(compiler, setup, input);
      if (challenger->agrees_with(*holder) && is_faster(*challenger, *holder)) holder = std::move(challenger);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it cannot run this model, so it does not win.
    }
  };
  for (const BackendEntry* backend : std::span(contest.backends).subspan(1))
    challenge({backend, contest.streams.front()});
  for (const int streams : std::span(contest.streams).subspan(1)) challenge({holder->setup().backend, streams});
  return std::move(*holder).win();
}

}  // namespace tercel
