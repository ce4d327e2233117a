#include "formats/pytorch/torch_file.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/limits.h"

namespace tercel {
namespace {

using pickle::Object;

constexpr std::string_view kPickleName = "data.pkl";

struct StorageClass {
  std::string_view name;
  ElementType type;
};

constexpr auto kStorageClasses = std::to_array<StorageClass>({
    {"HalfStorage", ElementType::float16},
    {"FloatStorage", ElementType::float32},
    {"BFloat16Storage", ElementType::bfloat16},
    {"DoubleStorage", ElementType::float64},
    {"LongStorage", ElementType::int64},
    {"IntStorage", ElementType::int32},
});

/// The archive's one root folder, which has any name, with its slash.
std::string root_folder(const ZipArchive& archive) {
  for (const std::string& name : archive.names()) {
    const std::string folder = name.substr(0, name.find('/') + 1);
    if (name.substr(folder.size()) != kPickleName) continue;
    if (archive.size(folder + "byteorder") && archive.read(folder + "byteorder", limits::kUnpackedBytes) != "little") {
      fail(ErrorKind::model, "it was saved on a big-endian machine, which Tercel does not read");
    }
    return folder;
  }
  fail(ErrorKind::model, "this is a zip archive, but no PyTorch checkpoint. If it holds a model, unpack it first");
}

const Object& unwrapped(const Object& object) {
  return object.class_name().starts_with("_rebuild_parameter") ? object.argument(0) : object;
}

std::int64_t count_in(const Object& number) {
  if (number.kind != Object::Kind::integer || number.integer < 0 ||
      std::cmp_greater(number.integer, limits::kTensorBytes.value())) {
    fail(ErrorKind::model, "a tensor lies outside its storage: a size, stride or offset is out of range");
  }
  return number.integer;
}

Shape counts_in(const Object& list) {
  constexpr std::size_t kHighestRank = 8;
  if (list.items.size() > kHighestRank) fail(ErrorKind::model, "a tensor has {} axes", list.items.size());
  Shape counts;
  for (const Object* item : list.items) counts.push_back(count_in(*item));
  return counts;
}

/// Copies a strided view row by row, and returns the end of what it wrote.
std::uint8_t* gather(const std::uint8_t* from, std::span<const std::int64_t> sizes,
                     std::span<const std::int64_t> strides, std::size_t element, std::uint8_t* to) {
  std::int64_t consecutive = 1;
  std::size_t axes = sizes.size();
  while (axes > 0 && (sizes[axes - 1] == 1 || strides[axes - 1] == consecutive)) consecutive *= sizes[--axes];
  if (axes == 0) return std::copy_n(from, consecutive * element, to);
  for (std::int64_t i = 0; i < sizes[0]; ++i) {
    to = gather(from + i * strides[0] * element, sizes.subspan(1), strides.subspan(1), element, to);
  }
  return to;
}

}  // namespace

TorchFile::TorchFile(std::span<const std::uint8_t> bytes)
    : archive_(bytes),
      folder_(root_folder(archive_)),
      document_(archive_.read(folder_ + std::string(kPickleName), limits::kUnpackedBytes)),
      bytes_left_(limits::kWeightGrowth * bytes.size() + limits::kSpareWeightBytes) {}

bool TorchFile::is_tensor(const Object& object) {
  return unwrapped(object).class_name().starts_with("_rebuild_tensor");
}

void TorchFile::spend(std::size_t bytes) {
  if (bytes > bytes_left_) {
    fail(ErrorKind::limit, "its tensors take more than {} times the size of the file", limits::kWeightGrowth);
  }
  bytes_left_ -= bytes;
}

const Tensor& TorchFile::storage(const Object& reference) {
  const std::string_view class_name = reference.argument(1).text;
  const std::string_view key = reference.argument(2).text;
  if (const auto found = storages_.find(key); found != storages_.end()) return found->second;

  const auto* known = std::ranges::find(kStorageClasses, class_name, &StorageClass::name);
  if (known == kStorageClasses.end())
    fail(ErrorKind::model, "a tensor is stored as '{}', which Tercel does not read", class_name);
  const std::string entry = fmt::format("{}data/{}", folder_, key);
  const std::optional<std::size_t> bytes = archive_.size(entry);
  if (!bytes) fail(ErrorKind::model, "the storage of a tensor, {}, is missing", entry);
  spend(*bytes);

  const std::size_t element = element_size(known->type);
  Tensor elements(known->type, {static_cast<std::int64_t>(*bytes / element)});
  if (*bytes % element != 0) fail(ErrorKind::model, "the storage {} is cut short", entry);
  archive_.read(entry, {static_cast<std::uint8_t*>(elements.data()), *bytes});
  return storages_.emplace(key, std::move(elements)).first->second;
}

Tensor TorchFile::tensor(const Object& object) {
  if (!is_tensor(object)) fail(ErrorKind::model, "it is not a tensor");
  const Object& view = unwrapped(object);
  const Tensor& elements = storage(view.argument(0));
  const std::int64_t offset = count_in(view.argument(1));
  const Shape sizes = counts_in(view.argument(2));
  const Shape strides = counts_in(view.argument(3));
  if (sizes.size() != strides.size())
    fail(ErrorKind::model, "a tensor has {} sizes, but {} strides", sizes.size(), strides.size());

  auto last = static_cast<double>(offset);  // A double cannot overflow, and is exact as far as a storage can reach.
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    last += static_cast<double>(sizes[axis] - 1) * static_cast<double>(strides[axis]);
  const bool is_empty = std::ranges::count(sizes, 0) > 0;
  if (!is_empty && last >= static_cast<double>(elements.count())) {
    fail(ErrorKind::model, "a tensor of shape {} lies outside its storage: it reaches element {:.0f} of {}",
         to_string(sizes), last, elements.count());
  }

  spend(Tensor::byte_size(ElementType::float32, sizes));
  const Tensor dense(elements.type(), sizes);
  const std::size_t element = element_size(dense.type());
  if (!is_empty) {
    gather(static_cast<const std::uint8_t*>(elements.data()) + offset * element, sizes, strides, element,
           static_cast<std::uint8_t*>(dense.data()));
  }
  return dense.to_float32();
}

}  // namespace tercel
