#include "formats/metadata.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/model_file.h"
#include "support/onnx_writer.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> names_in(const std::string& literal) {
  return read_metadata(parse_literal("{'names': " + literal + "}")).names;
}

TEST(Metadata, TheThreeSpellingsAgree) {
  const std::array spellings{
      parse_literal(R"({'task': 'pose', 'imgsz': (480, 640), 'stride': 32.0, 'names': {1: "it's", 0: '猫'},
                        'kpt_shape': [17, 3], 'args': {'nms': True, 'data': None}, 'head': 'Pose'})"),
      parse_json(R"({"task": "pose", "imgsz": [480, 640], "stride": 32, "names": {"0": "\u732b", "1": "it's"},
                     "kpt_shape": [17, 3], "args": {"nms": true, "data": null}, "head": "Pose"})"),
      parse_yaml("task: pose\nimgsz:\n- 480\n- 640\nstride: 32\nnames:\n  0: 猫\n  1: it's\nkpt_shape: [17, 3]\n"
                 "args:\n  nms: true\n  data: null\nhead: Pose\n"),
  };
  for (const Value& spelling : spellings) {
    const Metadata metadata = read_metadata(spelling);
    EXPECT_EQ(metadata.task, Task::pose);
    EXPECT_EQ(metadata.imgsz, (Size{640, 480}));
    EXPECT_EQ(metadata.stride, 32);
    EXPECT_THAT(metadata.names, ElementsAre("猫", "it's"));
    EXPECT_EQ(metadata.keypoints.value_or(KeypointShape()).count, 17);
    EXPECT_EQ(metadata.head, "Pose");
    EXPECT_TRUE(metadata.holds_nms);
  }
}

TEST(Metadata, EveryKeyIsOptional) {
  const Metadata metadata = read_metadata(parse_literal("{'args': {'nms': None}, 'end2end': False, 'license': ''}"));
  EXPECT_FALSE(metadata.task || metadata.imgsz || metadata.stride || metadata.end2end || metadata.holds_nms);
  EXPECT_TRUE(metadata.names.empty());
}

TEST(Literal, ReadsEscapesAsPythonDoes) {
  EXPECT_THAT(names_in(R"(['a\'b', "c\"d", '\\\n\t', '\xe9\u732b\U0001f600', '\ud83d\ude00', '\d', 'a, b: {c}', ''])"),
              ElementsAre("a'b", "c\"d", "\\\n\t", "é猫😀", "😀", "\\d", "a, b: {c}", ""));
}

TEST(Literal, RefusesWhatIsNotALiteral) {
  for (const std::string text :
       {"__import__('os')", "[1, 2", "{0: 'a' 1: 'b'}", "'open", "'\\x1'", "'\\ud800'", "", "1 2"}) {
    EXPECT_THAT([&] { parse_literal(text); }, fails_with(ErrorKind::argument, "at character")) << text;
  }
  EXPECT_THAT([] { parse_literal(std::string(100'000, '[')); }, fails_with(ErrorKind::limit, "nest"));
  EXPECT_THAT([] { parse_json("{"); }, fails_with(ErrorKind::argument, "not valid JSON"));
}

TEST(Yaml, RefusesAliasesThatCycleOrExplode) {
  std::string bomb = "k0: &k0 [x, x]\n";
  for (int i = 1; i < 40; ++i) {
    bomb += fmt::format("k{0}: &k{0} [*k{1}, *k{1}]\n", i, i - 1);
  }
  EXPECT_THAT([&] { parse_yaml(bomb); }, fails_with(ErrorKind::limit, "expands"));
  EXPECT_THAT([] { parse_yaml("a: &a [*a]"); }, fails_with(ErrorKind::limit, "nesting"));
}

TEST(Names, IndicesMustRunFromZeroWithoutGaps) {
  EXPECT_THAT([] { names_in("{0: 'a', 2: 'b'}"); },
              fails_with(ErrorKind::model, "0 to 1, once each, but there is index 2"));
  EXPECT_THAT([] { names_in("{0: 'a', '0': 'b'}"); }, fails_with(ErrorKind::model, "a second 0"));
  EXPECT_THAT([] { names_in("{-1: 'a'}"); }, fails_with(ErrorKind::model, "names"));
  EXPECT_THAT([] { names_in("['caf\xe9']"); }, fails_with(ErrorKind::model, "class 0: its name is not UTF-8"));
}

TEST(Names, SynsetCodesAreTranslatedOnlyIfTheFirstNameIsOne) {
  EXPECT_THAT(names_in("['n01484850', 'mine', 'n02012849', 'n15075141']"),
              ElementsAre("great_white_shark", "mine", "crane_(bird)", "toilet_tissue"));
  EXPECT_THAT(names_in("['mine', 'n01484850']"), ElementsAre("mine", "n01484850"));
}

TEST(Names, ADatasetGivesThemAsItWroteThem) {
  const Scratch folder;
  const auto names = [&](std::string_view yaml) { return read_dataset_names(folder.write("data.yaml", yaml)); };
  EXPECT_THAT(names("\xEF\xBB\xBFnames:\r\n  0: no\r\n  1: 007\r\n"), ElementsAre("no", "007"));
  EXPECT_THAT(names("nc: 2\nnames: ['a', b]  # Roboflow\ndownload: rm -rf /"), ElementsAre("a", "b"));
  EXPECT_THAT(names("nc: 2"), ElementsAre("class_0", "class_1"));
  EXPECT_THAT([&] { names("nc: 3\nnames: [a]"); }, fails_with(ErrorKind::argument, "data.yaml: nc: it is 3"));
  EXPECT_THAT([&] { names("names: [a"); }, fails_with(ErrorKind::argument, "not valid YAML"));
}

TEST(ModelFile, TheContentDecidesTheFormat) {
  const Scratch folder;
  const ModelFile file = open_model(folder.write("x-seg.pt", mean_color_model("1, 3, 32, 32").serialize()));
  EXPECT_EQ(file.format, "ONNX");
  EXPECT_EQ(file.metadata.task, Task::classify);
  EXPECT_EQ(file.metadata.imgsz, (Size{32, 32}));
}

TEST(ModelFile, EveryCutBeforeTheMetadataIsRefused) {
  OnnxModel model = mean_color_model("1, 3, 32, 32");
  model.metadata.clear();
  const std::string whole = model.serialize();
  for (std::size_t length = 1; length < whole.size(); ++length) {
    EXPECT_THAT([&] { open_model(as_bytes(whole).first(length)); }, fails_with(ErrorKind::model, "cut short"));
  }
}

}  // namespace
}  // namespace tercel::test
