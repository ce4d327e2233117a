// Counts each source's objects in its zones, into counts.csv and events.csv.

#include "base/error.h"
#include "base/log.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "fetch/url.h"
#include "geometry/shapes.h"
#include "sinks/counts.h"
#include "sinks/outputs.h"
#include "sinks/render/csv.h"

namespace tercel {
namespace {

/// By its path or URL, or by its file's name with or without the suffix.
bool is_for(const Zone& zone, const std::string& location) {
  if (zone.source.empty() || zone.source == location) return true;
  if (is_url(zone.source))
    return resource_of(zone.source) == resource_of(location) || zone.source == public_name(location);
  const fs::path name = file_name_of(location);
  if (zone.source == name || zone.source == name.stem()) return true;
  const std::optional<FileIdentity> file = FileIdentity::of(zone.source);
  return file && file == FileIdentity::of(location);
}

class ZoneSink final : public Sink {
 public:
  ZoneSink(std::shared_ptr<RunFolder> folder, const OutputOptions& options, const RunFacts& run, Console& console)
      : folder_(std::move(folder)),
        zones_(options.save.zones),
        is_verbose_(options.verbose),
        tracker_(run.tracker),
        console_(console),
        counts_(state_of<CountTable>(run.earlier, counts_file())) {
    if (std::ranges::any_of(zones_, [](const Zone& zone) { return !zone.source.empty(); })) {
      for (const Input& input : run.inputs) locations_.push_back(input.name());
    }
    if (tracker_) open_events(run.earlier == nullptr || run.earlier->is_first_to_write(events_file()));
    const std::scoped_lock lock(counts_->mutex);
    has_new_trackers_ = counts_->trackers.lock() != run.trackers;
    counts_->trackers = run.trackers;
  }

  void observe(Delivery& delivery) override {
    const Result& result = delivery.result;
    if (result.error) return;
    const std::scoped_lock lock(counts_->mutex);
    if (!std::ranges::equal(counts_->names, delivery.names))
      counts_->names.assign(delivery.names.begin(), delivery.names.end());
    CountTable::Source* source = source_of(result);
    if (source == nullptr) return;
    ZoneCounter& counter = source->counter;
    std::vector<ZoneEvent> events = counter.update(result);
    delivery.zones = ZoneReport{source->path, counter.zones(), counter.counts(), std::move(events)};
  }

  Commit prepare(Delivery& delivery) override {
    if (!delivery.zones) return nullptr;
    return [this, &delivery] {
      write_events(delivery.result, delivery.zones.value(), delivery.names);
      // A long table takes its time, and then is written less often.
      if (since_written_.elapsed() > std::max(kMillisecondsBetweenWrites, 20 * time_to_write_) ||
          (delivery.result.frame && delivery.result.frame->arrival && !delivery.zones.value().events.empty()))
        write_counts();
    };
  }

  void close() override {
    {
      const std::scoped_lock lock(counts_->mutex);
      end_open_sources();
    }
    write_counts();
  }

  void finish(const Totals& totals) override {
    if (totals.pictures == 0 || !is_verbose_) return;
    for (const Zone& zone : zones_) {
      const auto [out, in] = crossings_[zone.name];
      if (tracker_) console_.line(fmt::format("{}: {} in, {} out", zone.name, in, out));
    }
    console_.line(fmt::format("Counts saved to {}", counts_file().string()));
  }

 private:
  static constexpr double kMillisecondsBetweenWrites = 1000;

  fs::path counts_file() const { return folder_->path() / "counts.csv"; }
  fs::path events_file() const { return folder_->path() / "events.csv"; }

  void open_events(bool starts_anew) {
    events_.emplace(folder_->open_lines(events_file(), !starts_anew));
    if (starts_anew) append_events("source,frame,time,zone,event,class,track_id,dwell\n");
  }

  void append_events(std::string_view rows) const {
    concerning(events_file().string(), ErrorKind::output, [&] { events_.value().append_whole(rows); });
  }

  void write_events(const Result& result, const ZoneReport& report, Names names) {
    std::string rows;
    for (const ZoneEvent& event : report.events) {
      ++crossings_[report.zones[event.zone].name][event.is_in ? 1 : 0];
      rows += fmt::format("{},{},{},{},{},{},{}\n", csv_text(report.source), csv_moment(result),
                          csv_text(report.zones[event.zone].name), event.is_in ? "in" : "out",
                          csv_text(names[event.label]), event.track_id, csv_number(event.dwell, 3));
    }
    if (!rows.empty()) append_events(rows);
  }

  void write_counts() {
    const Stopwatch watch;
    const std::scoped_lock lock(counts_->mutex);
    folder_->write(counts_file(), counts_->text());
    time_to_write_ = watch.elapsed();
    since_written_ = {};
  }

  std::vector<Zone> zones_of(const Result& result) const {
    std::vector<Zone> zones = zones_;
    if (!locations_.empty())
      std::erase_if(zones, [&](const Zone& zone) { return !is_for(zone, locations_[result.input]); });
    return zones;
  }

  std::optional<CountTable::Source> start_source(const Result& result, std::string path) {
    std::vector<Zone> zones = zones_of(result);
    for (const Zone& zone : zones) {
      const Box seen = intersection(bounds(zone.on(result.size())), to_box(result.size()));
      if ((seen.width() < 0 || seen.height() < 0) && outside_.insert(zone.name).second)
        warn("the zone '{}' lies outside {}, which is {}x{}", zone.name, result.path, result.size().width,
             result.size().height);
    }
    if (zones.empty()) return std::nullopt;
    const int track_buffer = tracker_.value_or(TrackerOptions()).track_buffer;
    return CountTable::Source{std::move(path), ZoneCounter(std::move(zones), track_buffer), tracker_.has_value()};
  }

  /// Null if it has no zone. A source lasts as long as its tracks do.
  CountTable::Source* source_of(const Result& result) {
    const bool is_stream = result.frame && result.frame->arrival;
    if (tracker_ && tracker_->persist && !is_stream) {
      std::optional<CountTable::Source>& lasting = counts_->lasting;
      if (lasting && (has_new_trackers_ || lasting->counter.zones() != zones_of(result)))
        counts_->end(std::exchange(lasting, std::nullopt).value());
      has_new_trackers_ = false;
      if (!lasting) lasting = start_source(result, result.path);
      return lasting ? &*lasting : nullptr;
    }
    if (const auto found = open_.find(result.input); found != open_.end()) return found->second;
    if (!is_stream) end_open_sources();
    std::optional<CountTable::Source> source = start_source(result, result.path);
    return open_[result.input] = source ? &counts_->open.emplace_back(*std::move(source)) : nullptr;
  }

  void end_open_sources() {
    for (const auto& [input, source] : std::exchange(open_, {})) {
      if (source != nullptr) counts_->end(*source);
      counts_->open.remove_if([ended = source](const CountTable::Source& each) { return &each == ended; });
    }
  }

  const std::shared_ptr<RunFolder> folder_;
  const std::vector<Zone> zones_;
  const bool is_verbose_;
  const std::optional<TrackerOptions> tracker_;
  Console& console_;
  const std::shared_ptr<CountTable> counts_;
  std::vector<std::string> locations_;               // By input, if a zone names its source.
  std::map<std::size_t, CountTable::Source*> open_;  // By input: this run's, among those of `counts_`.
  bool has_new_trackers_ = false;
  std::set<std::string> outside_;                                 // The zones that a warning has named.
  std::map<std::string, std::array<std::int64_t, 2>> crossings_;  // Of this run, by zone: out and in.
  std::optional<File> events_;
  Stopwatch since_written_;
  double time_to_write_ = 0;  // Milliseconds.
};

}  // namespace

void check_zones_fit(std::span<const Zone> zones, const RunFacts& run) {
  std::vector<std::string> idle;
  for (const Zone& zone : zones) {
    if (zone.is_line() && !run.tracker)
      fail(ErrorKind::argument, "the zone '{}' is a line, and only track can tell that an object crosses one",
           zone.name);
    if (std::ranges::none_of(run.inputs, [&](const Input& input) { return is_for(zone, input.name()); }))
      idle.push_back(
          fmt::format("the zone '{}' is for {}, which is not among the sources", zone.name, public_name(zone.source)));
  }
  if (idle.size() == zones.size() && !run.inputs.empty()) fail(ErrorKind::argument, "{}", idle.front());
  for (const std::string& sentence : idle) warn("{}", sentence);
}

std::unique_ptr<Sink> zone_sink(std::shared_ptr<RunFolder> folder, const OutputOptions& options, const RunFacts& run,
                                Console& console) {
  return std::make_unique<ZoneSink>(std::move(folder), options, run, console);
}

}  // namespace tercel
