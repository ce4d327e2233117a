// What the library makes of a result: pictures, JSON, video and counts.

#include <gmock/gmock.h>

#include <numeric>
#include <opencv2/imgproc.hpp>

#include "base/file.h"
#include "geometry/opencv_view.h"
#include "media/picture.h"
#include "tercel/tercel.h"

namespace tercel {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Result result_at(double x) {
  Result result{.path = "a.jpg", .image = Image({64, 48}, PixelFormat::rgba), .geometry = ImageInfo({64, 48})};
  as_mat(result.image) = 0;
  result.detections.push_back({.score = 0.5F, .box = {x - 4, 20, x + 4, 28}, .track_id = 7});
  return result;
}

TEST(Yuv, GivesOpenCvsBytes) {
  cv::Mat1b frame(48 * 3 / 2, 64);
  cv::randu(frame, 0, 256);
  const std::uint8_t* chroma = frame.ptr(48);
  cv::Mat expected;
  cv::cvtColor(frame, expected, cv::COLOR_YUV2BGR_NV12);
  EXPECT_EQ(cv::norm(read_only_mat(from_nv12({frame.data}, {chroma}, {64, 48})), expected), 0);
  cv::cvtColor(frame, expected, cv::COLOR_YUV2BGR_I420);
  EXPECT_EQ(cv::norm(read_only_mat(from_i420({frame.data}, {chroma}, {frame.ptr(60)}, {64, 48})), expected), 0);
}

TEST(Yuv, KnowsEachMatrixAndReadsOnlyItsPlanes) {
  // Pure red in each, on a frame whose sides are odd.
  for (const auto& [colors, y, u, v] :
       {std::tuple(YuvColors::bt601, 81, 90, 240), std::tuple(YuvColors::bt709, 63, 102, 240),
        std::tuple(YuvColors::bt601_full_range, 76, 85, 255), std::tuple(YuvColors::bt709_full_range, 54, 99, 255)}) {
    const Bytes lumas(9, y);
    const Bytes us(4, u);
    const Bytes vs(4, v);
    const Image red = from_i420({lumas.data()}, {us.data()}, {vs.data()}, {3, 3}, colors);
    EXPECT_LE(cv::norm(read_only_mat(red), cv::Mat3b(3, 3, {0, 0, 255}), cv::NORM_INF), 1);
  }
  const Bytes bytes(16);
  EXPECT_THAT([&] { from_nv12({bytes.data()}, {bytes.data(), 3}, {3, 2}); },
              ThrowsMessage<Error>(HasSubstr("stride of UV")));
}

TEST(Output, DrawsSavesAndGivesJson) {
  const std::vector<std::string> names{"cat"};
  const Result result = result_at(20);
  const TemporaryFolder folder;
  save_picture(draw(result, names, {.labels = false}), folder.path() / "new/a.png");
  const MappedFile file(File::open(folder.path() / "new/a.png", ErrorKind::input));
  EXPECT_EQ(read_only_mat(decode_picture(file.bytes(), PixelFormat::bgr)).at<cv::Vec3b>(20, 20), cv::Vec3b(255, 42, 4));
  EXPECT_THAT(to_json(result, names), testing::EndsWith(R"("track_id":7}]})"));

  EXPECT_THAT([&] { to_json(result, {}); }, ThrowsMessage<Error>(HasSubstr("0 names")));
  EXPECT_THAT([&] { draw(Result(), names); }, ThrowsMessage<Error>(HasSubstr("keep_image")));
  EXPECT_THAT([&] { save_picture(result.image, "a.gif"); }, ThrowsMessage<Error>(HasSubstr(".jpg or .png")));
}

TEST(Output, CountsACrossing) {
  ZoneCounter counter(read_zones("{gate: [(50%, 0), (50%, 48)]}"));
  EXPECT_EQ(counter.zones(), (std::vector<Zone>{{"gate", {{50, 0, true}, {50, 48, true}}}}));
  EXPECT_THAT(counter.update(result_at(20)), testing::IsEmpty());
  EXPECT_THAT(counter.update(result_at(40)), testing::ElementsAre(testing::FieldsAre(0, true, 0, 7, std::nullopt)));
  EXPECT_EQ(counter.counts().at(0).in, 1);
  EXPECT_THAT([] { ZoneCounter({{"dot", {{5, 5}}}}); }, ThrowsMessage<Error>(HasSubstr("'dot'")));
}

}  // namespace
}  // namespace tercel
