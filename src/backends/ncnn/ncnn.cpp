#include <ncnn/datareader.h>
#include <ncnn/net.h>

#include <cstring>
#include <map>

#include "backends/backend.h"
#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

/// ncnn's own reader of memory does not know where that ends.
class BoundedReader final : public ncnn::DataReader {
 public:
  explicit BoundedReader(std::span<const std::uint8_t> bytes) : rest_(bytes) {}

  std::size_t read(void* to, std::size_t count) const override {
    if (count > rest_.size()) return 0;
    std::memcpy(to, rest_.data(), count);
    rest_ = rest_.subspan(count);
    return count;
  }

  bool is_at_end() const { return rest_.empty(); }

 private:
  mutable std::span<const std::uint8_t> rest_;
};

/// With the batch axis that ncnn leaves out.
Shape shape_of(const ncnn::Mat& mat) {
  if (mat.dims == 1) return {1, mat.w};
  if (mat.dims == 2) return {1, mat.h, mat.w};
  return mat.dims == 3 ? Shape{1, mat.c, mat.h, mat.w} : Shape{1, mat.c, mat.d, mat.h, mat.w};
}

class NcnnRequest final : public Request {
 public:
  NcnnRequest(const ncnn::Net& net, std::span<const int> outputs) : net_(net), output_blobs_(outputs) {}

  Tensor input(std::size_t /*index*/, const Shape& shape) override {
    return input_.resize(ElementType::float32, shape);
  }

  std::vector<Tensor> run() override {
    outputs_.clear();
    const auto size = [&](std::size_t axis) { return static_cast<int>(input_.tensor().shape().at(axis)); };
    // ncnn starts each channel at a multiple of 16 bytes. Reshaping copies only where that moves them.
    const ncnn::Mat flat(static_cast<int>(input_.tensor().count()), input_.tensor().data());
    ncnn::Extractor extractor = net_.create_extractor();
    extractor.set_blob_allocator(&blobs_);
    extractor.set_workspace_allocator(&workspace_);
    extractor.input(net_.input_indexes().front(), flat.reshape(size(3), size(2), size(1), &blobs_));
    std::vector<Tensor> results;
    for (const int blob : output_blobs_) {
      ncnn::Mat mat;
      if (extractor.extract(blob, mat) != 0 || mat.empty()) fail(ErrorKind::model, "ncnn could not run the model");
      const ncnn::Mat& dense = outputs_.emplace_back(mat.reshape(mat.w * mat.h * mat.d * mat.c));
      results.emplace_back(ElementType::float32, shape_of(mat), dense.data);
    }
    return results;
  }

 private:
  const ncnn::Net& net_;
  std::span<const int> output_blobs_;
  ncnn::UnlockedPoolAllocator blobs_;
  ncnn::PoolAllocator workspace_;
  TensorBuffer input_;
  std::vector<ncnn::Mat> outputs_;
};

int vulkan_devices() {
#if NCNN_VULKAN
  return ncnn::get_gpu_count();
#else
  return 0;
#endif
}

class NcnnProgram final : public Program {
 public:
  NcnnProgram(const ModelContent& model, const CompileOptions& options) : concurrency_(options.concurrency) {
    net_.opt.num_threads = options.threads_per_request();
    net_.opt.use_fp16_packed = net_.opt.use_fp16_storage = net_.opt.use_fp16_arithmetic = options.allow_half;
    net_.opt.use_bf16_storage = false;
    if (options.device.kind == DeviceName::Kind::vulkan) use_vulkan(options.device.index);

    const std::string text(as_text(model.bytes));
    const auto* layers = reinterpret_cast<const unsigned char*>(text.c_str());
    if (net_.load_param(ncnn::DataReaderFromMemory(layers)) != 0)
      fail(ErrorKind::model, "it is damaged, or has a kind of layer that Tercel's build of ncnn leaves out");
    const BoundedReader weights(model.weights);
    if (net_.load_model(weights) != 0 || !weights.is_at_end())
      fail(ErrorKind::model, "its .bin file is cut short, or holds the weights of another model");

    for (const char* name : net_.input_names()) signature_.inputs.push_back({name, ElementType::float32, model.input});
    std::map<std::string, int> by_name;  // out0, out1: the order of the exported model's outputs.
    for (std::size_t i = 0; i < net_.output_indexes().size(); ++i)
      by_name[net_.output_names()[i]] = net_.output_indexes()[i];
    for (const auto& [name, blob] : by_name) {
      signature_.outputs.push_back({name, ElementType::float32});
      output_blobs_.push_back(blob);
    }
  }

  const Signature& signature() const override { return signature_; }
  int concurrency() const override { return concurrency_; }
  Placement placement() const override { return placement_; }
  std::unique_ptr<Request> create_request() const override {
    return std::make_unique<NcnnRequest>(net_, output_blobs_);
  }

 private:
  void use_vulkan(int index) {  // NOLINT(readability-convert-member-functions-to-static): with Vulkan it cannot be.
    if (NCNN_VULKAN == 0)
      fail(ErrorKind::unavailable, "ncnn was built without Vulkan. './run --with ncnn-vulkan' adds it");
    if (index >= vulkan_devices())
      fail(ErrorKind::unavailable, "there is no vulkan:{}: ncnn finds {} devices", index, vulkan_devices());
#if NCNN_VULKAN
    net_.opt.use_vulkan_compute = true;
    net_.set_vulkan_device(index);
    placement_ = {fmt::format("Vulkan {}", index),
                  net_.opt.use_fp16_storage ? ElementType::float16 : ElementType::float32};
#endif
  }

  ncnn::Net net_;
  int concurrency_;
  Placement placement_{"CPU", ElementType::float32};
  Signature signature_;
  std::vector<int> output_blobs_;
};

class NcnnBackend final : public Backend {
 public:
  std::string version() const override { return "ncnn " NCNN_VERSION_STRING; }

  std::vector<std::string> devices() const override {
    std::vector<std::string> names{"cpu"};
    for (int i = 0; i < vulkan_devices(); ++i) names.push_back(fmt::format("vulkan:{}", i));
    return names;
  }

  std::unique_ptr<Program> compile(const ModelContent& model, const CompileOptions& options) const override {
    return std::make_unique<NcnnProgram>(model, options);
  }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::NcnnBackend)
