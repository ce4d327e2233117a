#include "keys/table.h"

#include "keys/ultralytics.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

void for_each_key(auto check) {
  for (std::size_t index = 0; index < kModeNames.size(); ++index) {
    const auto mode = static_cast<Mode>(index);
    for (const Key& key : keys_of(mode)) {
      SCOPED_TRACE(fmt::format("{} {}", to_string(mode), key.name));
      check(key, mode);
    }
  }
}

TEST(Keys, AModeHasOneRowForAName) {
  for_each_key([](const Key& key, Mode mode) { EXPECT_EQ(find_key(key.name, mode), &key); });
  const std::vector<std::string> names = key_names();
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
}

TEST(Keys, EachDefaultIsAValueThatItsKeyTakes) {
  for_each_key([](const Key& key, Mode mode) {
    if (key.field.usual.empty()) return;
    const Warnings quiet;
    const Arguments arguments{{"model", Value::scalar("m")}, {std::string(key.name), Value::scalar(key.field.usual)}};
    EXPECT_NO_THROW(read_settings(arguments, mode, Caller::program));
  });
}

TEST(Keys, ARangeIsTheSameForAKeyAndForItsOption) {
  const auto read = [](const char* overlap) {
    return read_settings({{"tile_overlap", Value::scalar(overlap)}}, Mode::predict, Caller::loaded_model);
  };
  EXPECT_FLOAT_EQ(read("0.9").predict.tile_overlap, 0.9F);
  EXPECT_THAT([&] { read("0.95"); }, fails_with(ErrorKind::argument, "from 0 to 0.9"));
  EXPECT_THAT(describe_keys(Mode::predict), testing::HasSubstr("shares (0 to 0.9)"));
}

}  // namespace
}  // namespace tercel::test
