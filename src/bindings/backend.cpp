#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "base/error.h"
#include "bindings/bindings.h"
#include "bindings/convert.h"
#include "bindings/interpreter.h"
#include "media/picture.h"
#include "modes/modes.h"
#include "sinks/render/pixel_maps.h"
#include "sinks/run_folder.h"
#include "tercel/auto_backend.h"

namespace tercel::python {
namespace {

using namespace nb::literals;

void save_feature_maps(const std::vector<FeatureMap>& maps, const fs::path& folder) {
  make_folders(folder);
  for (const FeatureMap& map : maps) {
    const fs::path file = folder / as_file_name(fmt::format("stage{}_{}_features.png", map.layer, map.type));
    concerning(file.string(), ErrorKind::output, [&] { write_atomically(file, encode_png(draw_feature_map(map))); });
  }
}

class PythonBackend {
 public:
  explicit PythonBackend(const nb::dict& keys) {
    const auto load = [given = to_arguments(keys)](Console& console) {
      const Settings settings = read_settings(checked_arguments(given), Mode::predict, console, Caller::loader);
      return AutoBackend::load(settings.model, settings.load);
    };
    backend_.reset(new AutoBackend(run_long(load, Threads::may_start)));
  }

  explicit PythonBackend(const Model& model)
      : backend_(
            new AutoBackend(run_long([&](Console& /*console*/) { return AutoBackend(model); }, Threads::may_start))) {}

  nb::dict facts() const {
    nb::dict facts;
    facts["task"] = to_string(backend_->task());
    facts["names"] = to_texts(backend_->names());
    facts["imgsz"] = nb::make_tuple(backend_->imgsz().height, backend_->imgsz().width);
    facts["channels"] = backend_->channels();
    facts["stride"] = backend_->stride();
    facts["fp16"] = backend_->fp16();
    facts["nhwc"] = backend_->nhwc();
    return facts;
  }

  /// Feature maps are saved if there is a folder for them.
  nb::list forward(const Dense<float, 4>& input, bool augment, const std::vector<int>& embed,
                   const nb::bytes& maps_folder) const {
    std::vector<DenseOutput> outputs;
    without_gil(
        [&, folder = to_string(maps_folder)] {
          const std::int64_t* shape = input.shape_ptr();
          std::vector<FeatureMap> maps;
          outputs = backend_->forward({input.data(), input.size()}, {shape[0], shape[1], shape[2], shape[3]},
                                      {augment, embed, folder.empty() ? nullptr : &maps});
          if (!maps.empty()) save_feature_maps(maps, folder);
        },
        Threads::in_use);
    nb::list arrays;
    for (auto& [shape, values] : outputs) arrays.append(to_array(std::move(values), {shape.begin(), shape.end()}));
    return arrays;
  }

  void warmup(const InputShape& shape) const {
    without_gil([&] { backend_->warmup(shape); }, Threads::may_start);
  }

 private:
  Owned<AutoBackend> backend_;
};

}  // namespace

nb::object network_of(const Model& model) { return nb::cast(new PythonBackend(model), nb::rv_policy::take_ownership); }

void bind_backend(nb::module_& module) {
  nb::class_<PythonBackend>(module, "Backend")
      .def(nb::init<const nb::dict&>())
      .def("facts", &PythonBackend::facts)
      .def("forward", &PythonBackend::forward, "input"_a.noconvert(), "augment"_a, "embed"_a, "maps_folder"_a)
      .def("warmup", &PythonBackend::warmup);
}

}  // namespace tercel::python
