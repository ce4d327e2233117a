#include "sinks/counts.h"

#include <fmt/format.h>

#include "sinks/render/csv.h"

namespace tercel {
namespace {

std::string rows_of(const CountTable::Source& source, Names names) {
  constexpr int kDecimals = 3;
  std::string rows;
  for (const ZoneCount& count : source.counter.counts()) {
    const Zone& zone = source.counter.zones()[count.zone];
    rows += fmt::format("{},{},{},{},{},{},{}\n", csv_text(source.path), csv_text(zone.name),
                        count.label < std::ssize(names) ? csv_text(names[count.label]) : std::to_string(count.label),
                        source.has_tracks ? fmt::format("{},{}", count.in, count.out) : ",",
                        zone.is_line() ? "," : fmt::format("{},{}", count.occupancy, count.peak),
                        csv_number(count.mean_dwell, kDecimals), csv_number(count.longest_dwell, kDecimals));
  }
  return rows;
}

}  // namespace

void CountTable::end(const Source& source) { ended_[source.path] = rows_of(source, names); }

std::string CountTable::text() const {
  std::map<std::string_view, std::string> going_on;
  for (const Source& source : open) going_on[source.path] = rows_of(source, names);
  if (lasting) going_on[lasting->path] = rows_of(*lasting, names);

  std::string text = "source,zone,class,in,out,occupancy,peak,mean_dwell,longest_dwell\n";
  for (const auto& [path, rows] : ended_) text += going_on.contains(path) ? "" : rows;
  for (const auto& [path, rows] : going_on) text += rows;
  return text;
}

}  // namespace tercel
