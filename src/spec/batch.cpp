#include "spec/batch.h"

#include <cstring>

#include "base/error.h"

namespace tercel {

std::vector<Tensor> item_of(const std::vector<Tensor>& outputs, std::int64_t index, std::int64_t batch) {
  std::vector<Tensor> items;
  for (const Tensor& output : outputs) {
    if (output.rank() < 2 || output.shape()[0] != batch) {
      fail(ErrorKind::model,
           "for a batch of {} it has an output of shape {}, which is not that of a task that Tercel runs", batch,
           to_string(output.shape()));
    }
    items.push_back(output[index]);
  }
  return items;
}

void fill_with_zeros(const Tensor& input, std::int64_t first_unused) {
  for (std::int64_t i = first_unused; i < input.shape()[0]; ++i) std::memset(input[i].data(), 0, input[i].byte_size());
}

}  // namespace tercel
