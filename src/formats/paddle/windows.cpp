#include "formats/paddle/windows.h"

#include <algorithm>

#include "base/error.h"

namespace tercel::paddle {

std::vector<Window> read_windows(const Call& call, const Index& kernel) {
  const Amounts sizes = spatial_sizes(call);
  const std::size_t axes = sizes.size();
  const auto or_all = [&](std::string_view name, std::int64_t usual) {
    return call.integers(name).empty() ? Index(axes, usual) : call.integers(name);
  };
  const Index strides = or_all("strides", 1);
  const Index dilations = or_all("dilations", 1);
  const Index pads = or_all("paddings", 0);
  const auto fits = [&](const Index& numbers) { return numbers.size() == axes && std::ranges::min(numbers) > 0; };
  if (!fits(kernel) || !fits(strides) || !fits(dilations) || (pads.size() != axes && pads.size() != 2 * axes)) {
    fail(ErrorKind::model, "its kernel, strides and paddings are not those of {} axes", axes);
  }

  const std::string& algorithm = call.text("padding_algorithm");
  const std::size_t each = pads.size() / axes;
  std::vector<Window> windows;
  for (std::size_t i = 0; i < axes; ++i) {
    Window& window =
        windows.emplace_back(sizes[i], kernel[i], strides[i], dilations[i], pads[each * i], pads[each * i + each - 1]);
    if (algorithm == "VALID") window.before = window.after = 0;
    if (algorithm != "SAME") continue;
    const std::int64_t stride = window.stride;
    const Amount total =
        stride == 1 ? kernel[i] - 1 : larger((window.input - 1) / stride * stride + kernel[i] - window.input, 0);
    window.before = total / 2;
    window.after = total - window.before;
    window.dilation = 1;  // Paddle drops it.
  }
  return windows;
}

Amounts pads_of(const std::vector<Window>& windows, std::size_t leading) {
  Amounts pads;
  for (const auto side : {&Window::before, &Window::after}) {
    pads.insert(pads.end(), leading, 0);
    for (const Window& window : windows) pads.push_back(window.*side);
  }
  return pads;
}

std::vector<Attribute> window_attributes(const std::vector<Window>& windows, const Index& pads) {
  const auto all = [&](std::int64_t Window::* field) {
    Index numbers;
    for (const Window& window : windows) numbers.push_back(window.*field);
    return numbers;
  };
  std::vector<Attribute> attributes{integers_attribute("kernel_shape", all(&Window::kernel)),
                                    integers_attribute("strides", all(&Window::stride))};
  if (std::ranges::max(all(&Window::dilation)) > 1)
    attributes.push_back(integers_attribute("dilations", all(&Window::dilation)));
  if (!pads.empty()) attributes.push_back(integers_attribute("pads", pads));
  return attributes;
}

}  // namespace tercel::paddle
