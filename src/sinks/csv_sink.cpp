// A row of CSV for each detection.

#include "base/error.h"
#include "sinks/outputs.h"
#include "sinks/render/csv.h"

namespace tercel {
namespace {

class CsvSink final : public Sink {
 public:
  CsvSink(File file, std::string name, const RunFacts& run, bool starts_anew)
      : file_(std::move(file)), name_(std::move(name)), task_(run.task) {
    concerning(name_, ErrorKind::output, [&] {
      // What the shell has opened, it has emptied or not as it was told to.
      if (starts_anew && file_.value().identity() != File::standard_output().identity()) file_.value().cut_to(0);
      if (starts_anew || (fs::is_regular_file(name_) && file_.value().size() == 0))
        file_.value().append_whole(csv_heading(task_, run.keypoints.count));
    });
  }

  Commit prepare(Delivery& delivery) override {
    if (delivery.result.error) return nullptr;
    return [this, rows = csv_rows(delivery.result, delivery.names, task_)] {
      concerning(name_, ErrorKind::output, [&] { file_.value().append_whole(rows); });
    };
  }

  void close() override { file_.reset(); }  // Another run may now have it.

 private:
  std::optional<File> file_;
  const std::string name_;
  const Task task_;
};

}  // namespace

std::unique_ptr<Sink> csv_sink(File file, std::string name, const RunFacts& run, bool starts_anew) {
  return std::make_unique<CsvSink>(std::move(file), std::move(name), run, starts_anew);
}

}  // namespace tercel
