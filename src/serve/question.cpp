#include "serve/question.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "keys/table.h"
#include "keys/ultralytics.h"
#include "media/files.h"

namespace tercel {
namespace {

constexpr std::size_t kLongestValue = 4096;

bool is_picture(const HttpField& field) { return is_one_of(field.name, {"file", "image"}); }

/// What curl sends for -F file=photo.jpg, without its @. A picture's own bytes always hold a NUL.
bool holds_only_a_name(const HttpField& part) {
  return part.file_name.empty() && part.value.size() <= kLongestValue && part.value.find('\0') == std::string::npos &&
         is_picture_name(part.value);
}

void take_picture(HttpRequest& request, Question& question) {
  const auto part = std::ranges::find_if(request.fields, is_picture);
  const auto count = std::ranges::count_if(request.fields, is_picture) + (request.body.empty() ? 0 : 1);
  if (count > 1) fail(ErrorKind::argument, "a request takes one picture, and this has {}", count);
  if (count == 0) fail(ErrorKind::argument, "there is no picture. Send one as the body, or as the form's part 'file'");
  const bool is_part = part != request.fields.end();
  if (is_part && holds_only_a_name(*part))
    fail(ErrorKind::argument, "'{0}' holds a picture's name, and not the picture. With curl: -F {0}=@NAME", part->name);
  const std::string bytes = std::move(is_part ? part->value : request.body);
  question.picture.assign(bytes.begin(), bytes.end());
  constexpr std::size_t kLongestName = 200;
  question.name = is_part && !part->file_name.empty() ? part->file_name.substr(0, kLongestName) : "the picture";
}

[[noreturn]] void refuse_key(const HttpField& field) {
  if (is_one_of(field.name, {"source", "url"}))
    fail(ErrorKind::argument, "a request can name no path or URL. Send the picture itself, as 'file'");
  if (!field.file_name.empty())
    fail(ErrorKind::argument, "the picture is the form's part 'file', and not '{}'", field.name);
  if (is_known_key(field.name)) fail(ErrorKind::argument, "a request cannot set {}", field.name);
  std::vector<std::string> known{"file"};
  for (const Key& key : keys_of(Mode::serve)) {
    if (key.has(Key::calls)) known.emplace_back(key.name);
  }
  fail(ErrorKind::argument, "'{}' is not a known key.{}", field.name, did_you_mean(field.name, known));
}

/// A key that is repeated makes a list, as clients send one.
std::map<std::string, std::string> key_texts(const HttpRequest& request, Endpoint endpoint) {
  const bool is_deepstack = endpoint == Endpoint::deepstack;
  std::map<std::string, std::string> texts;
  for (const HttpField& field : request.fields) {
    if (is_picture(field) || field.name == "api_key" || (field.name.empty() && field.value.empty())) continue;
    const std::string name = is_deepstack && field.name == "min_confidence" ? "conf" : field.name;
    const Key* key = find_key(name, Mode::serve);
    // DeepStack's clients send fields of their own.
    if (is_deepstack && !is_known_key(name) && field.file_name.empty()) continue;
    if (key == nullptr || !key->has(Key::calls)) refuse_key(field);
    if (field.value.empty()) continue;

    std::string& text = texts[name];
    if (!text.empty() && key->field.python_type.find("Sequence") == std::string::npos)
      fail(ErrorKind::argument, "{} is given twice", name);
    text.append(text.empty() ? "" : ",").append(key->has(Key::any_text) ? field.value : trim(field.value));
    if (text.size() > kLongestValue) fail(ErrorKind::argument, "{} is longer than {} bytes", name, kLongestValue);
    // Each star could be an alias of YAML, and so double what is read.
    if (!key->has(Key::any_text) && std::ranges::count(text, '*') > 2)
      fail(ErrorKind::argument, "{} has more than two stars", name);
  }
  return texts;
}

}  // namespace

Question read_question(HttpRequest& request, Endpoint endpoint, const Arguments& defaults, QuestionLimits most) {
  Arguments arguments = defaults;
  const std::map<std::string, std::string> texts = key_texts(request, endpoint);
  for (const auto& [name, text] : texts) arguments.insert_or_assign(name, to_value(name, text));
  Question question{.settings = read_settings(arguments, Mode::serve, Caller::loaded_model)};
  take_picture(request, question);

  PredictOptions& options = question.settings.predict;
  const int side = options.imgsz ? std::max(options.imgsz->width, options.imgsz->height) : 0;
  if (side > most.imgsz) fail(ErrorKind::argument, "imgsz is more than the server's max_imgsz={}", most.imgsz);
  if (options.tile && side > most.tiled_imgsz)
    fail(ErrorKind::argument, "imgsz is more than {}, which is the most with tile", most.tiled_imgsz);
  if (options.max_det > most.max_det)
    fail(ErrorKind::argument, "max_det is more than {}, which is the most for a request", most.max_det);
  // Frigate sends no threshold, and fails on a row more than its table holds.
  constexpr int kFrigateRows = 20;
  if (endpoint == Endpoint::deepstack && !texts.contains("conf"))
    options.max_det = options.max_det.value_or(kFrigateRows);

  const std::string_view accepted = request.header("accept");
  AnswerOptions& answer = question.settings.answer;
  if (!texts.contains("format") && accepted == "image/jpeg") answer.form = AnswerOptions::Form::jpg;
  if (!texts.contains("format") && accepted == "image/png") answer.form = AnswerOptions::Form::png;
  if (!texts.contains("format") && accepted == "application/json") answer.form = AnswerOptions::Form::json;
  if (endpoint == Endpoint::deepstack) answer.form = AnswerOptions::Form::json;
  options.keep_image = answer.form.value_or(AnswerOptions::Form::json) != AnswerOptions::Form::json;
  return question;
}

}  // namespace tercel
