// A line of JSON for each result.

#include "fetch/url.h"
#include "sinks/outputs.h"

namespace tercel {
namespace {

class JsonlSink final : public Sink {
 public:
  JsonlSink(JsonlFile file, std::span<const Input> inputs, const std::vector<bool>& done) : file_(std::move(file)) {
    for (std::size_t i = 0, pending = 0; i < inputs.size(); ++i) {
      if (!done[i]) note_hidden_name(inputs[i], pending++);
    }
  }

  Commit prepare(Delivery& delivery) override {
    return [this, &delivery] {
      const auto found = notes_.find(delivery.result.input);
      LineNotes notes = found == notes_.end() ? LineNotes() : found->second;
      notes.saved_as = delivery.saved_as;
      notes.zones = delivery.zones ? &*delivery.zones : nullptr;
      file_.value().write(json_line(delivery.result, delivery.names, notes));
    };
  }

  void finish(const Totals& totals) override {
    if (totals.is_complete) file_.value().mark_end();
    file_.reset();  // Another run may now have the file.
  }

 private:
  void note_hidden_name(const Input& input, std::size_t index) {
    LineNotes notes;
    if (std::optional<LineName> name = file_.value().name_of(input); name && !name->id.empty())
      notes = {std::move(name->path), std::move(name->id)};
    if (is_url(input.name()) && public_name(input.name()) != input.name()) notes.entry = input.entry();
    if (!notes.id.empty() || notes.entry > 0) notes_.emplace(index, std::move(notes));
  }

  std::optional<JsonlFile> file_;
  std::map<std::size_t, LineNotes> notes_;  // By a result's `input`, for those whose path does not say all.
};

}  // namespace

std::unique_ptr<Sink> jsonl_sink(JsonlFile file, const RunFacts& run, const std::vector<bool>& done) {
  return std::make_unique<JsonlSink>(std::move(file), run.inputs, done);
}

}  // namespace tercel
