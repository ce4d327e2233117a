// Tercel's side of the trackers' benchmark. It answers each line "TRACKER FILE" with the milliseconds of a step. The
// file has a line for each frame, with the corners and the score of each box.

#include <fmt/core.h>

#include <fstream>
#include <iostream>
#include <sstream>

#include "base/stopwatch.h"
#include "tercel/tracker.h"

namespace tercel {
namespace {

std::vector<std::vector<Detection>> read_frames(const std::string& path) {
  std::vector<std::vector<Detection>> frames;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    frames.emplace_back();
    std::istringstream numbers(line);
    for (Detection d; numbers >> d.box.x1 >> d.box.y1 >> d.box.x2 >> d.box.y2 >> d.score;) frames.back().push_back(d);
  }
  return frames;
}

std::string measure(const std::string& name, const std::vector<std::vector<Detection>>& frames) {
  Tracker tracker(TrackerOptions::load(name));
  std::size_t tracked = 0;
  const Stopwatch watch;
  for (const std::vector<Detection>& frame : frames) tracked += tracker.update(frame).size();
  return fmt::format(R"({{"total": {}, "tracked": {}}})", watch.elapsed() / static_cast<double>(frames.size()),
                     tracked);
}

}  // namespace
}  // namespace tercel

int main() try {
  for (std::string name, path; std::cin >> name >> path;)
    std::cout << tercel::measure(name, tercel::read_frames(path)) << '\n' << std::flush;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
