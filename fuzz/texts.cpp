#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "evaluation/labels.h"
#include "formats/exported_metadata.h"
#include "formats/metadata.h"
#include "keys/settings.h"
#include "media/list_file.h"
#include "serve/guard.h"
#include "serve/question.h"
#include "symbolic/constraint.h"
#include "targets.h"

namespace tercel::fuzz {
namespace {

/// So that one reader's refusal does not keep the input from the next.
void attempt(auto action) {
  try {
    action();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

void require(bool property) {
  if (!property) std::abort();
}

}  // namespace

void metadata(std::string_view text) {
  for (const auto parse : {parse_literal, parse_json, parse_yaml}) {
    attempt([&] { read_dataset_names(parse(text)); });
    attempt([&] {
      const Metadata read = parse_metadata(text, parse);
      metadata_properties(read, {});
      metadata_yaml(read, {});
    });
  }
}

void dim(std::string_view text) {
  const std::optional<Dim> parsed = parse_dim(text);
  if (!parsed || parsed->is_unknown()) return;
  summarise(std::vector<Constraint>{{Constraint::Kind::multiple, *parsed, 32}});
  const std::optional<Dim> again = parse_dim(parsed->to_string());
  SymbolValues values;
  for (const std::string& symbol : parsed->symbols()) values[symbol] = std::ssize(text) * (std::ssize(values) + 1) % 61;
  const std::optional<std::int64_t> value = parsed->evaluate(values);
  if (!value) return;
  const auto [least, most] = parsed->bounds();
  require(*value == std::clamp(*value, least, most) || !Interval::is_finite(*value));
  require(!again || again->evaluate(values).value_or(*value) == *value);
}

void labels(std::string_view text) {
  for (const Task task : {Task::detect, Task::segment, Task::pose, Task::obb})
    attempt([&] { parse_labels(text, {task, 3, {2, 3}}); });
  attempt([&] { parse_labels(text, {Task::pose, 1, {1, 2}}); });
  attempt([&] { parse_csv_list(text); });
  parse_text_list(text);
  lines_of(text);
}

void arguments(std::string_view text) {
  if (text.find("cfg") != std::string_view::npos || text.find("tracker") != std::string_view::npos)
    return;  // They would open whichever of this machine's files the input names.
  for (std::size_t at = 0; (at = text.find("zones", at)) != std::string_view::npos; ++at) {
    if (!text.substr(at).starts_with("zones={")) return;  // Likewise.
  }
  const std::vector<std::string_view> lines = split(text, '\n');
  const Arguments parsed = parse_arguments(std::vector<std::string>(lines.begin(), lines.end()));
  for (const Mode mode : {Mode::track, Mode::val, Mode::benchmark, Mode::export_model, Mode::serve})
    attempt([&] { read_settings(parsed, mode); });
}

void request(std::string_view text) {
  HttpRequest asked;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t mark = line.find_first_of(":=");
    const std::string name(line.substr(0, mark));
    if (mark == std::string_view::npos) {
      asked.path = name;
    } else if (line[mark] == ':') {
      asked.headers[name] = trim(line.substr(mark + 1));
    } else {
      asked.fields.push_back({name, std::string(line.substr(mark + 1))});
    }
  }
  Guard("").refuse_foreigner(asked);
  require(Guard("secret").refuse_without_token(asked) || text.find("secret") != std::string_view::npos);
  const Route* route = find_route(asked.path).route;
  if (route == nullptr || !route->predicts()) return;
  const Settings settings = read_question(asked, route->endpoint, {}, {640, 640, 1000}).settings;
  const Settings untouched = Settings::of(Mode::serve);
  require(settings.model.empty() && settings.sources.empty() && settings.cfg.empty() && settings.load.data.empty() &&
          settings.outputs.jsonl.empty() && settings.outputs.folder.name == untouched.outputs.folder.name);
  require(settings.predict.imgsz.value_or(Size()).width <= 640);
}

}  // namespace tercel::fuzz
