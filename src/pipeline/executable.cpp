#include "pipeline/executable.h"

#include <algorithm>

#include "base/error.h"
#include "base/memory.h"
#include "base/on_exit.h"
#include "base/stopwatch.h"
#include "graph/graph.h"

namespace tercel {
namespace {

// The contest takes about as long as 40 passes and three compilations, so a run must have been long by both measures.
constexpr std::size_t kPassesBeforeContest = 40;
constexpr double kMillisecondsBeforeContest = 1000;

constexpr std::size_t kPassesBeforeCompiling = 8;
constexpr std::size_t kPassesBeforeRestoring = 2;  // From the cache, which takes about as long as a pass.
constexpr std::size_t kMostSpecialised = 3;        // Each holds its own activations.
constexpr std::size_t kPassesRemembered =
    1024;  // The counts are then halved, so that they follow a source that changes.

/// Runs `action` without the lock, and takes it again whatever happens.
auto unlocked(std::unique_lock<std::mutex>& lock, auto action) {
  lock.unlock();
  const OnExit relock([&] { lock.lock(); });
  return action();
}

bool has_open_size(const ModelFile& file) {
  const std::vector<const ValueInfo*> inputs =
      file.graph ? file.graph->graph.required_inputs() : std::vector<const ValueInfo*>();
  const auto is_open = [](const Dim& size) { return size.constant().value_or(0) < 1; };
  return inputs.size() == 1 && std::ranges::any_of(inputs.front()->type.shape.value_or(Dims{}), is_open);
}

}  // namespace

/// A stream, and a request to run on it.
struct Executable::Lease {
  Lease(const Executable& from, std::shared_ptr<Compiled> program) : owner(from), compiled(std::move(program)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    request.reset();
    const std::scoped_lock lock(owner.mutex_);
    --owner.running_;
    owner.busy_milliseconds_ += watch.elapsed();
    owner.changed_.notify_all();
  }

  const Executable& owner;
  std::shared_ptr<Compiled> compiled;  // It may be dropped from the others meanwhile.
  RequestPool::Lease request;
  Stopwatch watch;
};

Executable::Executable(Compiler compiler, Contest contest, bool adapts)
    : compiler_(std::move(compiler)), contest_(std::move(contest)), adapts_(adapts && compiler_.file().is_held()) {
  const std::optional<Setup> recalled =
      adapts_ && contest_.is_open() ? compiler_.recall(contest_.name()) : std::nullopt;
  contest_is_due_ = adapts_ && contest_.is_open() && !recalled;
  setup_ = recalled.value_or(contest_.first());
  general_ =
      std::make_shared<Compiled>(compiler_.compile(has_open_size(compiler_.file()) ? general_setup(setup_) : setup_));
  signature_ = general_->program->signature();
  most_streams_ = std::max(general_->program->streams(), contest_is_due_ ? std::ranges::max(contest_.streams) : 1);
}

// A back end that compiles ahead wins by its code for one shape. For any shape it is slower, larger, and slow to start.
Setup Executable::general_setup(const Setup& winner) const { return {contest_.backends.front(), winner.streams}; }

Setup Executable::setup() const {
  const std::scoped_lock lock(mutex_);
  return setup_;
}

Placement Executable::placement() const {
  const std::scoped_lock lock(mutex_);
  return general_->program->placement();
}

std::string Executable::runtime() const {
  const std::scoped_lock lock(mutex_);
  return fmt::format("{} on {}", setup_.backend->load().version(), to_string(general_->program->placement()));
}

bool Executable::has_open_shape() const {
  return signature_.inputs.size() == 1 && std::ranges::count(signature_.inputs.front().shape, kDynamic) > 0;
}

bool Executable::can_specialise() const { return adapts_ && setup_.backend->compiles_ahead && has_open_shape(); }

void Executable::take_all_streams(Lock& lock) const {
  changed_.wait(lock, [&] { return !is_exclusive_; });
  is_exclusive_ = true;
  changed_.wait(lock, [&] { return running_ == 0; });
}

void Executable::release_all_streams() const {
  is_exclusive_ = false;
  changed_.notify_all();
}

void Executable::settle_contest(const Shape& input, Lock& lock) const {
  contest_is_due_ = false;
  take_all_streams(lock);
  try {
    Winner winner = unlocked(lock, [&] { return hold_contest(contest_, compiler_, input); });
    const Setup setup = winner.setup;
    if (setup != setup_) {
      auto measured = std::make_shared<Compiled>(std::move(winner.program));
      const bool is_general = !has_open_shape() || !setup.backend->compiles_ahead;
      if (is_general) {
        general_ = measured;
      } else if (setup.streams != setup_.streams) {
        general_ = unlocked(lock, [&] { return std::make_shared<Compiled>(compiler_.compile(general_setup(setup))); });
      }
      setup_ = setup;
      for (auto& [shape, use] : shapes_) use = {use.passes};
      if (!is_general) shapes_[input] = {shapes_[input].passes, true, std::move(measured)};
    }
    compiler_.remember(contest_.name(), setup);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the setup that has run so far stays.
  }
  return_freed_memory();
  release_all_streams();
}

void Executable::widen_engine(const Shape& input, Lock& lock) const {
  const auto misses = [&] {
    const std::optional<ShapeRange> range = general_->program->range();
    return range && !range->contains(input) ? range : std::nullopt;
  };
  if (!misses() || !compiler_.file().graph || !compiler_.file().is_held()) return;
  take_all_streams(lock);
  const OnExit release([&] { release_all_streams(); });
  if (const std::optional<ShapeRange> range = misses()) {  // Unless another thread has done it meanwhile.
    general_ =
        unlocked(lock, [&] { return std::make_shared<Compiled>(compiler_.compile(setup_, range->widened(input))); });
  }
}

bool Executable::makes_room_for(const ShapeUse& use) const {
  std::vector<ShapeUse*> claimed;
  for (auto& [shape, other] : shapes_) {
    if (other.is_claimed) claimed.push_back(&other);
  }
  if (claimed.size() < kMostSpecialised) return true;
  ShapeUse& rarest = *std::ranges::min(claimed, {}, &ShapeUse::passes);
  if (!rarest.compiled || use.passes <= 2 * rarest.passes + kPassesBeforeCompiling) return false;
  rarest = {rarest.passes};
  return true;
}

void Executable::specialise(const Shape& input, Lock& lock) const {
  shapes_[input].is_claimed = true;
  const Setup setup = setup_;
  try {
    auto compiled = unlocked(lock, [&] { return std::make_shared<Compiled>(compiler_.compile(setup, input)); });
    shapes_[input].compiled = std::move(compiled);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the general program runs it, or says why not.
  }
}

void Executable::count_pass(const Shape& input) const {
  ++shapes_[input].passes;
  if (++passes_ % kPassesRemembered != 0) return;
  for (auto& [shape, use] : shapes_) use.passes /= 2;
  std::erase_if(shapes_, [](const auto& entry) { return entry.second.passes == 0 && !entry.second.is_claimed; });
}

std::shared_ptr<Executable::Compiled> Executable::program_for(const Shape& input, Lock& lock) const {
  if (const ShapeUse& use = shapes_[input]; can_specialise() && !is_warm_ && !use.is_claimed) {
    const bool recurs = (use.passes >= kPassesBeforeCompiling && !contest_is_due_) ||
                        (use.passes >= kPassesBeforeRestoring && compiler_.is_cached(setup_, input));
    if (recurs && makes_room_for(use)) specialise(input, lock);
  }
  return shapes_[input].compiled ? shapes_[input].compiled : general_;
}

std::shared_ptr<Request> Executable::acquire(const Shape& input) const {
  Lock lock(mutex_);
  count_pass(input);
  widen_engine(input, lock);
  if (contest_is_due_ && passes_ > kPassesBeforeContest && busy_milliseconds_ > kMillisecondsBeforeContest) {
    const Shape commonest =
        std::ranges::max_element(shapes_, {}, [](const auto& entry) { return entry.second.passes; })->first;
    settle_contest(commonest, lock);
  }
  changed_.wait(lock, [&] { return !is_exclusive_ && running_ < general_->program->streams(); });
  ++running_;
  const std::shared_ptr<Compiled> compiled = program_for(input, lock);
  lock.unlock();

  const auto lease = std::make_shared<Lease>(*this, compiled);
  lease->request = compiled->requests.acquire();
  return {lease, lease->request.get()};
}

void Executable::warm_up(std::span<const Shape> inputs) const {
  if (inputs.empty()) return;
  Lock lock(mutex_);
  if (contest_is_due_) settle_contest(inputs.front(), lock);
  for (const Shape& input : inputs) widen_engine(input, lock);
  take_all_streams(lock);
  const OnExit release([&] { release_all_streams(); });
  is_warm_ = true;
  for (const Shape& input : inputs) {
    if (can_specialise() && !shapes_[input].is_claimed) specialise(input, lock);
    const std::shared_ptr<Compiled> compiled = shapes_[input].compiled ? shapes_[input].compiled : general_;
    unlocked(lock, [&] {
      std::vector<RequestPool::Lease> leases;
      std::vector<Request*> requests;
      while (std::ssize(requests) < compiled->program->streams())
        requests.push_back(leases.emplace_back(compiled->requests.acquire()).get());
      run_side_by_side(requests, input);
    });
  }
}

}  // namespace tercel
