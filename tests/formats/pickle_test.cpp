#include "formats/pytorch/pickle.h"

#include <fmt/format.h>

#include "support/testing.h"

namespace tercel::test {
namespace {

using namespace std::string_literals;
using pickle::Document;

// {"a": -2, "b": 1.5, "c": os.system("x"), "d": -300}
std::string sample() {
  return "\x80\x02}q\x00(X\x01\0\0\0aJ\xfe\xff\xff\xff\x8c\x01"s + "bG\x3f\xf8\0\0\0\0\0\0\x8c\x01"s +
         "ccos\nsystem\n\x8c\x01x\x85R\x8c\x01"s + "d\x8a\x02\xd4\xfeu."s;
}

TEST(Pickle, KeepsCallsAsRecords) {
  const Document document(sample());
  const pickle::Object& root = document.root();
  EXPECT_EQ(root["a"].integer, -2);
  EXPECT_EQ(root["b"].real, 1.5);
  EXPECT_EQ(root["c"].class_module(), "os");
  EXPECT_EQ(root["c"].class_name(), "system");
  EXPECT_EQ(root["c"].argument(0).text, "x");
  EXPECT_EQ(root["d"].integer, -300);
  EXPECT_TRUE(root["e"]["f"].argument(3).is_none());
}

TEST(Pickle, EveryCutIsRefused) {
  for (std::size_t length = 0; length < sample().size(); ++length) {
    EXPECT_THAT([&] { const Document cut(sample().substr(0, length)); }, fails_with(ErrorKind::model, "cut short"));
  }
}

TEST(Pickle, AChangedByteGivesAnObjectOrAnError) {
  int refused = 0;
  for (std::size_t at = 0; at < sample().size(); ++at) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string bytes = sample();
      bytes[at] = static_cast<char>(byte);
      try {
        const Document changed(bytes);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(Pickle, DepthCostsNoStackAndSizeIsLimited) {
  EXPECT_EQ(Document(fmt::format("N{}.", std::string(500'000, '\x85'))).root().items.size(), 1);
  EXPECT_THAT([] { const Document huge(std::string(3'000'000, 'N')); },
              fails_with(ErrorKind::limit, "TERCEL_MAX_VALUES"));
}

}  // namespace
}  // namespace tercel::test
