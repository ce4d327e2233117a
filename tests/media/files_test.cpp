#include "media/files.h"

#include "fetch/url.h"
#include "media/list_file.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Files : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name :
         {"b.JPG", "a.mp4", "c.png", "notes.md", "._b.jpg", "set [1]/d.jpg", "set [1]/deep/e.webp"}) {
      folder_.write(name);
    }
  }

  /// Relative to the folder.
  std::vector<std::string> found(const std::string& location) const {
    std::vector<std::string> files = find_files(folder_.path(location));
    for (std::string& file : files) file = is_url(file) ? file : file.substr(folder_.path().size() + 1);
    return files;
  }

  Scratch folder_;
  Warnings warnings_;
};

TEST_F(Files, AFolderGivesPicturesThenVideosAndWarnsOfItsSubfolders) {
  EXPECT_THAT(found("./"), ElementsAre("b.JPG", "c.png", "a.mp4"));
  EXPECT_THAT(warnings_.messages(), ElementsAre(HasSubstr("subfolders")));
}

TEST_F(Files, AFolderWithNoPicturesBelowItGivesNoWarning) {
  folder_.write("set [1]/deep/labels/e.txt");
  EXPECT_THAT(found("set [1]/deep"), ElementsAre("set [1]/deep/e.webp"));
  EXPECT_TRUE(warnings_.messages().empty());
}

TEST_F(Files, GlobsMatchAsInPythonAndSurviveLinkCycles) {
  std::filesystem::create_directory_symlink(folder_.path("set [1]"), folder_.path("set [1]/deep/up"));
  EXPECT_THAT(found("*"), ElementsAre("b.JPG", "c.png", "a.mp4"));
  EXPECT_THAT(found("[bc]*.pn?"), ElementsAre("c.png"));
  EXPECT_THAT(found("set [1]/*.jpg"), ElementsAre("set [1]/d.jpg"));
  EXPECT_THAT(found("**/*.webp"), ElementsAre("set [1]/deep/e.webp"));
  EXPECT_THAT(found("set*/**"), ElementsAre("set [1]/d.jpg", "set [1]/deep/e.webp"));
}

TEST_F(Files, AListKeepsMissingEntriesSoThatTheyFailInTheirTurn) {
  folder_.write("list.txt",
                "\xEF\xBB\xBF\"c.png\"\r\n\r\n gone.jpg \r\nset [1]\\d.jpg\r\na.mp4\r\nhttp://127.0.0.1/x.jpg");
  EXPECT_THAT(found("list.txt"), ElementsAre("c.png", "gone.jpg", "set [1]/d.jpg", "http://127.0.0.1/x.jpg", "a.mp4"));
}

TEST_F(Files, ALocationThatGivesNothingIsAnError) {
  folder_.write("empty.txt", "\n");
  folder_.write("wide.txt", std::string_view("\xFF\xFE"
                                             "a\0",
                                             4));
  EXPECT_THAT([&] { found("c.pgn"); }, fails_with(ErrorKind::input, "Did you mean 'c.png'"));
  EXPECT_THAT([&] { found("*.bmp"); }, fails_with(ErrorKind::input, "no picture or video matches"));
  EXPECT_THAT([&] { found("empty.txt"); }, fails_with(ErrorKind::input, "empty.txt: there is no picture"));
  EXPECT_THAT([&] { found("wide.txt"); }, fails_with(ErrorKind::input, "save it as UTF-8"));
  EXPECT_THAT([] { find_files("ftp://me:secret@127.0.0.1/a.jpg"); },
              fails_with(ErrorKind::input, "ftp://127.0.0.1/a.jpg: "));
}

TEST_F(Files, AListOfStreamsKeepsItsOrder) {
  const std::string list =
      folder_.write("a.streams", "\xEF\xBB\xBF# Doors\r\nrtsp://127.0.0.1/b\t1 http://127.0.0.1/a.ts\r\n\r\na.mp4");
  std::vector<std::string> names;
  for (const Input& input : find_inputs(list)) names.push_back(input.is_stream() ? input.name() : "");
  EXPECT_THAT(names, ElementsAre("rtsp://127.0.0.1/b", "1", "http://127.0.0.1/a.ts", folder_.path("a.mp4")));
  EXPECT_THAT([&] { find_inputs(folder_.write("b.streams", "0\nme:secret@127.0.0.1")); },
              fails_with(ErrorKind::input, "b.streams: entry 2 is not a stream's URL"));
}

TEST(ListFile, CsvCellsMayBeQuotedAndSeparatedAsSpreadsheetsDo) {
  EXPECT_THAT(parse_csv_list("Source\r\na.jpg, \"b, \"\"c\"\".jpg\",,\r\n"), ElementsAre("a.jpg", "b, \"c\".jpg"));
  EXPECT_THAT(parse_csv_list("a.jpg;b.jpg\nc,d.jpg;"), ElementsAre("a.jpg", "b.jpg", "c,d.jpg"));
  EXPECT_THAT([] { parse_csv_list("\"a.jpg\nb.jpg"); }, fails_with(ErrorKind::input, "never closed"));
}

TEST(Url, PublicNamesHoldNoSecrets) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"rtsp://me:se/cret@127.0.0.1:554/1", "rtsp://127.0.0.1:554/1"},
      {"rtsp://me:12?34@127.0.0.1/1", "rtsp://127.0.0.1/1"},
      {"rtsp://127.0.0.1/user=me&loginpas=sec/ret&channel=1", "rtsp://127.0.0.1/user=***&loginpas=***&channel=***"},
      {"rtsp://127.0.0.1/user=me_password=secret_channel=1.sdp", "rtsp://127.0.0.1/user=***"},
      {"rtmp://127.0.0.1/live/secret", "rtmp://127.0.0.1/live/***"},
      {"RTMPS://127.0.0.1:443/app/more/secret?a=1", "RTMPS://127.0.0.1:443/app/***?a=***"},
      {"rtmp://127.0.0.1/live playpath=secret", "rtmp://127.0.0.1/live ***"},
      {"srt://127.0.0.1:9000?streamid=me@secret", "srt://127.0.0.1:9000?streamid=***"},
      {"https://me:p@ss@127.0.0.1:8/a@b/c%20d.jpg?id=2&jwt=1#x", "https://127.0.0.1:8/a@b/c%20d.jpg?id=***&jwt=***"},
      {"https://127.0.0.1/a.jpg?secret&c2VjcmV0==", "https://127.0.0.1/a.jpg?***&***"},
      {"https://127.0.0.1/a.jpg;session=secret", "https://127.0.0.1/a.jpg;session=***"},
      {"https://127.0.0.1/year=2024/epoch=3.onnx", "https://127.0.0.1/year=2024/epoch=3.onnx"},
      {"what?/me@home.jpg", "what?/me@home.jpg"},
  };
  for (const auto& [url, shown] : cases) EXPECT_EQ(public_name(url), shown);
  EXPECT_EQ(file_name_of("https://127.0.0.1/c%20d.jpg?token=1"), "c d.jpg");
}

TEST(Url, OnlyThisMachineIsLoopback) {
  for (const char* url : {"http://127.0.0.1:80/a", "http://LOCALHOST", "http://[::1]:8/", "http://127.9.9.9"})
    EXPECT_TRUE(is_on_loopback(url)) << url;
  for (const char* url : {"http://127.0.0.1.example/", "http://127.0.0.1@example.invalid/", "http://192.0.2.1", "x"})
    EXPECT_FALSE(is_on_loopback(url)) << url;
}

}  // namespace
}  // namespace tercel::test
