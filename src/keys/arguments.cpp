#include "keys/arguments.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/url.h"
#include "keys/table.h"
#include "keys/ultralytics.h"
#include "spec/task.h"

namespace tercel {
namespace {

bool leaves_bracket_open(std::string_view word) {
  const std::size_t equals = word.find('=');
  const std::string_view value = equals == std::string_view::npos ? "" : trim(word.substr(equals + 1));
  if (key_has(word.substr(0, equals), Key::any_text)) return false;
  return (value.starts_with('[') || value.starts_with('(')) && value.find_first_of("])") == std::string_view::npos;
}

/// Joins what the shell split at spaces around "=" and inside brackets.
std::vector<std::string> rejoin(std::span<const std::string> words) {
  std::vector<std::string> joined;
  for (const std::string& word : words) {
    const std::string_view last = joined.empty() ? std::string_view() : joined.back();
    const std::size_t equals = last.find('=');
    const bool is_pair =
        is_known_key(std::string_view(word).substr(0, word.find('='))) && word.find('=') != std::string::npos;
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

/// For messages. A word may hold several URLs with passwords, so all from the first one on is hidden.
std::string without_secrets(std::string_view word) {
  const std::size_t scheme_end = word.find("://");
  return scheme_end == std::string_view::npos ? std::string(word) : fmt::format("{}://...", word.substr(0, scheme_end));
}

/// Whether its last comma can be a part of the value: free text, a name to write to, a URL, or a file that exists.
bool may_own_comma(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos) return false;
  const std::string_view value = word.substr(equals + 1);
  return key_has(trim(word.substr(0, equals)), Key::owns_comma) || is_url(value) || FileIdentity::of(value);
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
    known.insert(known.begin(), {"help", "version", "checks", "shapes", "train"});
    known.insert(known.begin(), kModeNames.begin(), kModeNames.end());
    known.insert(known.begin(), kTaskNames.begin(), kTaskNames.end());
  }
  fail(ErrorKind::argument, "'{}' is not a known {}.{} 'tercel predict help' lists the keys.", without_secrets(word),
       has_value ? "key" : "task, mode or key=value", did_you_mean(word, known));
}

std::pair<std::string, Value> read_word(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals != std::string::npos) {
    const std::string key(trim(std::string_view(word).substr(0, equals)));
    if (!is_known_key(key)) refuse_unknown(key, true);
    if (equals + 1 == word.size()) fail(ErrorKind::argument, "'{}' has no value", word);
    return {key, to_value(key, std::string_view(word).substr(equals + 1))};
  }
  // On its own, "embed" is the switch.
  if (find_task(word) && word != "embed") return {"task", Value::scalar(word)};
  if (word == "train" || std::ranges::count(kModeNames, word) > 0) return {"mode", Value::scalar(word)};
  if (word == "solutions")
    fail(ErrorKind::argument,
         "Tercel has no solutions mode. To count or blur, use 'tercel track' with zones= or blur=True");
  if (!is_known_key(word)) refuse_unknown(word, false);
  if (const Key* key = find_key(word); key != nullptr && !key->field.is_switch)
    fail(ErrorKind::argument, "'{0}' needs a value, as in {0}=...", word);
  return {word, Value::scalar("True")};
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
          value.kind() == Value::Kind::scalar && lowercase(value.text()) == "none" && !key_has(key, Key::any_text);
      if (is_from_training && !spells_none && is_only_for_training(key, value)) {
        warn("{}: '{}' is for training there, and is left out", path, key);
        continue;
      }
      if (!is_known_key(key)) refuse_unknown(key, true);
      arguments.insert_or_assign(key, spells_none ? Value::none() : value);
    }
    modernise(arguments);
    return arguments;
  });
}

}  // namespace

Value to_value(std::string_view key, std::string_view text) {
  const bool is_always_text = key_has(key, Key::verbatim);
  if (!is_always_text && lowercase(text) == "none") return Value::none();
  const bool quoted = text.size() >= 2 && (text.front() == '\'' || text.front() == '"') && text.back() == text.front();
  return Value::scalar(std::string(quoted && !is_always_text ? text.substr(1, text.size() - 2) : text));
}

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
    if (!is_known_key(key)) refuse_unknown(key, true);
  }
  modernise(arguments);
  if (const auto cfg = arguments.find("cfg"); cfg != arguments.end() && !cfg->second.is_none()) {
    arguments.merge(read_cfg(cfg->second.text()));
  }
  return arguments;
}

}  // namespace tercel
