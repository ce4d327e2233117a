#pragma once

#include <functional>
#include <mutex>

#include "backends/backend.h"

namespace tercel {

/// A request of a runtime that shares nothing between passes, and so loads the model once for each.
class Interpreter : public Request {
 public:
  virtual Signature signature() const = 0;
};

class InterpretedProgram final : public Program {
 public:
  /// `load` must own what it loads from. It is called once here, so that a bad model fails at once.
  InterpretedProgram(std::function<std::unique_ptr<Interpreter>()> load, int concurrency, Placement placement)
      : load_(std::move(load)),
        concurrency_(concurrency),
        placement_(std::move(placement)),
        first_(load_()),
        signature_(first_->signature()) {}

  const Signature& signature() const override { return signature_; }
  int concurrency() const override { return concurrency_; }
  Placement placement() const override { return placement_; }

  std::unique_ptr<Request> create_request() const override {
    const std::scoped_lock lock(mutex_);
    return first_ ? std::move(first_) : load_();
  }

 private:
  std::function<std::unique_ptr<Interpreter>()> load_;
  int concurrency_;
  Placement placement_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Interpreter> first_;
  Signature signature_;
};

/// A copy of a model's bytes at the alignment that runtimes ask for, which `load` can share with its interpreters.
inline Tensor aligned_copy(std::span<const std::uint8_t> bytes) {
  Tensor copy(ElementType::uint8, {std::ssize(bytes)});
  std::ranges::copy(bytes, copy.elements<std::uint8_t>().begin());
  return copy;
}

}  // namespace tercel
