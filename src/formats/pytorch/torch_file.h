#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "base/tensor.h"
#include "base/zip_archive.h"
#include "formats/pytorch/pickle.h"

namespace tercel {

/// What `torch.save` writes: a zip archive with a pickle, and the storages that its tensors are views of.
class TorchFile {
 public:
  /// Borrows the bytes.
  explicit TorchFile(std::span<const std::uint8_t> bytes);

  const pickle::Object& root() const { return document_.root(); }

  static bool is_tensor(const pickle::Object& object);
  /// A dense float32 copy. Only the storages that are asked for are unpacked.
  Tensor tensor(const pickle::Object& object);

 private:
  const Tensor& storage(const pickle::Object& reference);
  void spend(std::size_t bytes);

  ZipArchive archive_;
  std::string folder_;
  pickle::Document document_;
  std::size_t bytes_left_;  // Views can repeat a storage, and an archive can compress one, without end.
  std::unordered_map<std::string_view, Tensor> storages_;
};

}  // namespace tercel
