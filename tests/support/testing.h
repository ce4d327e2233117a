#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

#include "tercel/error.h"
#include "tercel/image.h"

namespace tercel::test {

/// Matches a function that throws an Error of this kind whose message holds this text.
inline auto fails_with(ErrorKind kind, const std::string& text) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, kind), testing::Property(&Error::what, testing::HasSubstr(text))));
}

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  /// Both ends are included.
  int integer(int lowest, int highest) { return std::uniform_int_distribution(lowest, highest)(engine_); }
  double real(double lowest, double highest) { return std::uniform_real_distribution(lowest, highest)(engine_); }
  Size size(int longest) { return {integer(1, longest), integer(1, longest)}; }

  Image image(Size size, PixelFormat format) {
    Image noise(size, format);
    std::generate_n(noise.mutable_row(0), noise.row_stride() * size.height, [this] { return engine_(); });
    return noise;
  }

 private:
  std::mt19937 engine_;
};

/// Runs a property with `count` seeds, and names the seed of the first failure.
inline void for_seeds(unsigned count, auto property) {
  for (unsigned seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    property(random);
  }
}

/// An empty folder that goes when the test ends.
class Scratch {
 public:
  Scratch() { std::filesystem::create_directories(root_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  std::string path(const std::string& name = {}) const { return (name.empty() ? root_ : root_ / name).string(); }

  std::string write(const std::string& name, std::string_view content = "") const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name, std::ios::binary) << content;
    return path(name);
  }

 private:
  std::filesystem::path root_ =
      std::filesystem::temp_directory_path() / ("tercel-test-" + std::to_string(std::random_device()()));
};

/// Collects the warnings that are given while it exists.
class Warnings {
 public:
  Warnings() {
    set_warning_handler([this](std::string_view message) { messages_.emplace_back(message); });
  }
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;
  ~Warnings() { set_warning_handler(nullptr); }

  const std::vector<std::string>& messages() const { return messages_; }

 private:
  std::vector<std::string> messages_;
};

}  // namespace tercel::test
