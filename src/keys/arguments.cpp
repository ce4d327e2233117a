#include "keys/arguments.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/url.h"
#include "keys/keys.h"
#include "keys/training_file.h"
#include "spec/task.h"

namespace tercel {
namespace {

constexpr auto kModes = std::to_array<std::string_view>({"predict", "train", "val", "export", "track", "benchmark"});

/// A key of earlier Ultralytics releases.
struct OldKey {
  std::string_view name;
  std::string_view successor;  ///< Empty if it has none.
  /// The successor's value for True and for False. With none given, the value is carried over.
  std::optional<std::array<std::string_view, 2>> values;
};

// Where two lead to one key, the first wins.
constexpr auto kOldKeys = std::to_array<OldKey>({
    {"int8", "quantize", {{"8", "none"}}},
    {"half", "quantize", {{"16", "none"}}},
    {"end2end", "nms", {{"False", "none"}}},
    {"hide_labels", "show_labels", {{"False", "True"}}},
    {"hide_conf", "show_conf", {{"False", "True"}}},
    {"boxes", "show_boxes"},
    {"line_thickness", "line_width"},
    {"save_hybrid"},
    {"crop_fraction"},
    {"label_smoothing"},
    {"keras"},
    {"fl_gamma"},
    {"image_weights"},
    {"min_memory"},
    {"v5loader"},
});

bool is_known(std::string_view key) { return is_key(key) || std::ranges::count(kOldKeys, key, &OldKey::name) > 0; }

Value to_value(std::string_view key, std::string_view text) {
  const bool is_always_text = is_one_of(key, "name project characters");
  if (!is_always_text && lowercase(text) == "none") return Value::none();
  const bool quoted = text.size() >= 2 && (text.front() == '\'' || text.front() == '"') && text.back() == text.front();
  return Value::scalar(std::string(quoted && !is_always_text ? text.substr(1, text.size() - 2) : text));
}

bool leaves_bracket_open(std::string_view word) {
  const std::size_t equals = word.find('=');
  const std::string_view value = equals == std::string_view::npos ? "" : trim(word.substr(equals + 1));
  if (word.starts_with("characters=")) return false;
  return (value.starts_with('[') || value.starts_with('(')) && value.find_first_of("])") == std::string_view::npos;
}

/// Joins what the shell split at spaces around "=" and inside brackets.
std::vector<std::string> rejoin(std::span<const std::string> words) {
  std::vector<std::string> joined;
  for (const std::string& word : words) {
    const std::string_view last = joined.empty() ? std::string_view() : joined.back();
    const std::size_t equals = last.find('=');
    const bool is_pair =
        is_known(std::string_view(word).substr(0, word.find('='))) && word.find('=') != std::string::npos;
    const bool brings_equals = !last.empty() && equals == std::string_view::npos && word.starts_with('=');
    const bool brings_value = !is_pair && !last.empty() && (equals == last.size() - 1 || leaves_bracket_open(last));
    if (brings_equals || brings_value) {
      joined.back() += word;
    } else {
      joined.push_back(word);
    }
  }
  return joined;
}

/// For messages. A key's value may be a URL, or a list of them, with a password.
std::string without_secrets(std::string_view word) {
  const std::size_t scheme_end = word.find("://");
  return scheme_end == std::string_view::npos ? std::string(word) : fmt::format("{}://...", word.substr(0, scheme_end));
}

/// Whether its last comma can be a part of the value: free text, a name to write to, a URL, or a file that exists.
bool may_own_comma(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos) return false;
  const std::string_view value = word.substr(equals + 1);
  return is_one_of(trim(word.substr(0, equals)), "characters name project save_dir jsonl output") || is_url(value) ||
         FileIdentity::of(value);
}

/// People paste "--conf=0.4" from other tools, and "conf=0.4, save=True" from Python.
std::vector<std::string> without_stray_marks(std::vector<std::string> words) {
  const auto ends_in_separator = [](const std::string& word) { return word.ends_with(',') && !may_own_comma(word); };
  const bool has_separators = std::ranges::any_of(words, ends_in_separator);
  for (std::string& word : words) {
    std::string_view clean = word;
    if (clean.starts_with("--")) clean.remove_prefix(2);
    const bool is_last = &word == &words.back();
    if (ends_in_separator(word) || (has_separators && !is_last && word.ends_with(','))) clean.remove_suffix(1);
    if (clean == word) continue;
    warn("'{}' is read as '{}'", without_secrets(word), without_secrets(clean));
    word = std::string(clean);
  }
  return words;
}

[[noreturn]] void refuse_unknown(std::string_view word, bool has_value) {
  std::vector<std::string> known = key_names();
  if (!has_value) {
    known.insert(known.begin(), {"help", "version", "checks", "inspect", "shapes"});
    known.insert(known.begin(), kModes.begin(), kModes.end());
    known.insert(known.begin(), kTaskNames.begin(), kTaskNames.end());
  }
  fail(ErrorKind::argument, "'{}' is not a known {}.{} 'tercel predict help' lists the keys.", without_secrets(word),
       has_value ? "key" : "task, mode or key=value", did_you_mean(word, known));
}

std::pair<std::string, Value> read_word(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals != std::string::npos) {
    const std::string key(trim(std::string_view(word).substr(0, equals)));
    if (!is_known(key)) refuse_unknown(key, true);
    if (equals + 1 == word.size()) fail(ErrorKind::argument, "'{}' has no value", word);
    return {key, to_value(key, std::string_view(word).substr(equals + 1))};
  }
  if (find_task(word)) return {"task", Value::scalar(word)};
  if (std::ranges::count(kModes, word) > 0) return {"mode", Value::scalar(word)};
  if (!is_known(word)) refuse_unknown(word, false);
  if (takes_value(word)) fail(ErrorKind::argument, "'{0}' needs a value, as in {0}=...", word);
  return {word, Value::scalar("True")};
}

void modernise(Arguments& arguments) {
  for (const OldKey& old : kOldKeys) {
    const auto found = arguments.find(old.name);
    if (found == arguments.end()) continue;
    Value value = std::move(arguments.extract(found).mapped());
    if (old.successor.empty()) {
      warn("{} is no longer a key, and has no effect", old.name);
      continue;
    }
    if (old.values && !value.is_none()) {
      const bool on = concerning(old.name, ErrorKind::argument, [&] { return value.boolean(); });
      value = to_value(old.successor, (*old.values)[on ? 0 : 1]);
    }
    warn("{} is an old spelling; use {}", old.name, old.successor);
    const auto [successor, is_new] = arguments.try_emplace(std::string(old.successor), value);
    if (!is_new && successor->second.is_none()) successor->second = value;
  }
}

Arguments read_cfg(const std::string& path) {
  return concerning(path, ErrorKind::argument, [&] {
    const Value file = read_yaml_map(path, ErrorKind::argument);
    const bool is_from_training = is_training_file(file);
    Arguments arguments;
    for (std::size_t i = 0; i < file.keys().size(); ++i) {
      const std::string& key = file.keys()[i];
      const Value& value = file.items()[i];
      const bool spells_none =
          value.kind() == Value::Kind::scalar && lowercase(value.text()) == "none" && key != "characters";
      if (is_from_training && !spells_none && is_only_for_training(key, value, is_known(key))) {
        warn("{}: '{}' is for training there, and is left out", path, key);
        continue;
      }
      if (!is_known(key)) refuse_unknown(key, true);
      arguments.insert_or_assign(key, spells_none ? Value::none() : value);
    }
    modernise(arguments);
    return arguments;
  });
}

}  // namespace

Arguments parse_arguments(std::span<const std::string> words) {
  Arguments arguments;
  for (const std::string& word : without_stray_marks(rejoin(words))) {
    auto [key, value] = read_word(word);
    if (!arguments.insert_or_assign(key, std::move(value)).second) warn("{} is given twice, and the last counts", key);
  }
  return checked_arguments(std::move(arguments));
}

Arguments checked_arguments(Arguments arguments) {
  for (const auto& [key, value] : arguments) {
    if (!is_known(key)) refuse_unknown(key, true);
  }
  modernise(arguments);
  if (const auto cfg = arguments.find("cfg"); cfg != arguments.end() && !cfg->second.is_none()) {
    arguments.merge(read_cfg(cfg->second.text()));
  }
  return arguments;
}

}  // namespace tercel
