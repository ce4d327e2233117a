#include "serve/served_model.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "keys/table.h"
#include "load/model_parts.h"
#include "modes/modes.h"
#include "predict/dispatcher.h"
#include "spec/task.h"

namespace tercel {
namespace {

/// The server's keys, under a map's entry: a location, or the keys of that model.
Arguments with_entry(Arguments shared, const Value& entry) {
  Arguments own;
  if (entry.kind() != Value::Kind::map) own.emplace("model", entry);
  for (std::size_t i = 0; i < entry.keys().size(); ++i) own.emplace(entry.keys()[i], entry.items()[i]);
  own = checked_arguments(std::move(own));
  for (const auto& [name, value] : own) {
    const Key* key = find_key(name, Mode::serve);
    if (name != "cfg" && (key == nullptr || !(key->has(Key::loads) || key->has(Key::calls))))
      fail(ErrorKind::argument, "{} is not a key of one served model", name);
  }
  shared.erase("model");
  own.merge(shared);
  return own;
}

std::string stem_of(const Model& model) {
  const std::string name = parts_of(model).first().source()->name();
  const std::string stem = fs::path(name.substr(0, name.find_last_not_of('/') + 1)).stem().string();
  return stem.empty() || stem.starts_with('.') ? "model" : stem;
}

/// Only our own back end gives the same bits however the cores are shared out, and so may change between requests.
bool runs_on_own_back_end(const Model& model) {
  return std::ranges::all_of(parts_of(model).stages(), [](const Stage* stage) {
    return stage->any_network().program().backend().built_in != nullptr;
  });
}

void warm(ServedModel& served, Performance performance) {
  PredictOptions options = served.usual.predict;
  options.performance = performance;
  const Size size = options.imgsz.value_or(served.model.imgsz());
  served.model.warmup({size}, options);
  served.workers = std::max(served.workers, count_workers(Call(served.model, {options})));
  if (!finds_objects(served.model.task()) || served.model.channels() > 3) return;

  // A sparse head packs its weights only once an anchor passes.
  Image blank(size, PixelFormat::gray);
  std::fill_n(blank.mutable_row(0), static_cast<std::size_t>(size.width) * size.height, 0);
  served.model.predict_one(blank, {.conf = 0,
                                   .max_det = 1,
                                   .imgsz = options.imgsz,
                                   .performance = performance,
                                   .on_warning = [](std::string_view /*message*/) {}});
}

ServedModel load_one(std::string name, Arguments arguments, Console& console) {
  // The others have had their warning, as the server's own keys were read.
  std::erase_if(arguments, [](const auto& given) { return find_key(given.first, Mode::serve) == nullptr; });
  Settings settings = read_settings(arguments, Mode::serve, console);
  settings.predict.stop = {};  // A stop lets the requests under way finish.
  const std::optional<Performance> chosen = settings.predict.performance;
  settings.load.performance = chosen.value_or(Performance::throughput);
  const Model model = Model::load(settings.model, settings.load);
  std::erase_if(arguments, [](const auto& given) { return !find_key(given.first, Mode::serve)->has(Key::calls); });

  ServedModel served{name.empty() ? stem_of(model) : std::move(name), model, std::move(arguments), settings};
  served.when_busy = settings.load.performance;
  served.when_alone = !chosen && runs_on_own_back_end(model) ? Performance::latency : served.when_busy;
  warm(served, served.when_busy);
  if (served.when_alone != served.when_busy) warm(served, served.when_alone);
  return served;
}

}  // namespace

std::vector<ServedModel> load_served_models(const Arguments& arguments, Console& console) {
  const auto given = arguments.find("model");
  const std::string text = given == arguments.end() || given->second.is_none() ? "" : given->second.spelling();
  if (!trim(text).starts_with('{') || FileIdentity::of(text)) return {load_one("", arguments, console)};

  const Value map =
      concerning("model", ErrorKind::argument, [&] { return parse_yaml_with(text, RepeatedKeys::refused); });
  if (map.keys().empty()) fail(ErrorKind::argument, "model: the map names no model");
  std::vector<ServedModel> models;
  for (const std::string& name : map.keys()) {
    const Value& entry = map.items()[models.size()];
    models.push_back(concerning(fmt::format("model '{}'", name), ErrorKind::argument, [&] {
      if (entry.is_none())
        fail(ErrorKind::argument, "it has no location. A space follows the colon, as in {{a: a.pt}}");
      if (is_one_of(name, {"", ".", "..", "list"}) || name.find('/') != std::string::npos)
        fail(ErrorKind::argument, "that name cannot be the end of a route");
      return load_one(name, with_entry(arguments, entry), console);
    }));
  }
  return models;
}

}  // namespace tercel
