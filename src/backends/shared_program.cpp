#include "backends/shared_program.h"

#include <future>

#include "base/address_space.h"
#include "base/error.h"
#include "spec/batch.h"

namespace tercel {

bool lets_next_backend_try(const Error& error) {
  return error.kind() == ErrorKind::unavailable || dynamic_cast<const MissingOperator*>(&error) != nullptr;
}

SharedProgram::SharedProgram(ModelFile file, CompileSettings settings)
    : file_(std::move(file)), settings_(std::move(settings)) {
  compile_with_first_able();
  signature_ = compiled_->program->signature();
  placement_ = compiled_->program->placement();
  concurrency_ = compiled_->program->concurrency();
}

void SharedProgram::compile_with_first_able() {
  std::exception_ptr failure;
  std::string ours;     // Why our own back end refused, while no runtime has a refusal of its own.
  std::string absence;  // How to add the first runtime that is missing.
  for (const BackendEntry* backend : settings_.backends) {
    try {
      compiled_ = std::make_shared<Compiled>(compile(file_, *backend, settings_.options, settings_.cache));
      backend_ = backend;
      return;
    } catch (const Error& error) {
      const bool is_missing = error.kind() == ErrorKind::unavailable;
      if (is_missing && absence.empty()) absence = error.what();
      if (!failure || (!ours.empty() && !is_missing)) {
        failure = std::current_exception();
        ours = backend->built_in != nullptr ? error.what() : "";
      }
      if (!lets_next_backend_try(error)) break;
    }
  }
  if (!ours.empty() && !absence.empty() && ours != absence) fail(ErrorKind::model, "{}, and {}", ours, absence);
  std::rethrow_exception(failure);
}

std::string SharedProgram::runtime() const {
  Placement shown = placement_;
  if (file_.is_quantised) shown.precision = ElementType::int8;
  return fmt::format("{} on {}", backend_->load().version(), to_string(shown));
}

void SharedProgram::recompile_if_forked() const {
  if (compiled_->process == getpid()) return;
  auto anew = std::make_shared<Compiled>(compile(file_, *backend_, settings_.options, settings_.cache));
  // Its destructor would wait for threads that this process lacks.
  new std::shared_ptr(std::exchange(compiled_, std::move(anew)));  // NOLINT: abandoned on purpose.
}

void SharedProgram::widen_engine(const Shape& input) const {
  const std::optional<ShapeRange> range = compiled_->program->range();
  if (!range || range->contains(input) || !file_.graph || !file_.is_held()) return;
  CompileOptions wider = settings_.options;
  wider.engine.reach = range->widened(input);
  compiled_ = std::make_shared<Compiled>(compile(file_, *backend_, wider, settings_.cache));
}

std::shared_ptr<Request> SharedProgram::acquire(const Shape& input, const std::stop_token& stop) const {
  struct Loan {
    std::shared_ptr<Compiled> compiled;  // It outlives its request, even if a wider engine replaces it.
    std::shared_ptr<Request> request;
  };
  const auto loan = std::make_shared<Loan>();
  {
    const std::scoped_lock lock(mutex_);
    recompile_if_forked();
    widen_engine(input);
    loan->compiled = compiled_;
  }
  loan->request = loan->compiled->borrow(stop);
  require_room(32 * kMebibyte, settings_.options.threads);
  return {loan, loan->request.get()};
}

void SharedProgram::warm_up(std::span<const Shape> inputs) const {
  const std::scoped_lock lock(mutex_);  // Two warm-ups would each wait for the other's requests.
  recompile_if_forked();
  for (const Shape& input : inputs) widen_engine(input);
  std::vector<std::shared_ptr<Request>> requests;
  while (std::ssize(requests) < concurrency_) requests.push_back(compiled_->borrow());
  for (const Shape& input : inputs) {
    // Side by side, as they will run later: a runtime's requests may share one arena.
    std::vector<std::future<void>> runs;
    for (const std::shared_ptr<Request>& request : requests) {
      fill_with_zeros(request->input(0, input), 0);
      runs.push_back(std::async(std::launch::async, [&request] { request->run(); }));
    }
    for (std::future<void>& run : runs) run.get();
  }
}

}  // namespace tercel
