#include <cmath>
#include <future>

#include "base/cores.h"
#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/module.h"
#include "base/ordered_workers.h"
#include "base/pixels.h"
#include "base/tensor.h"
#include "base/text.h"
#include "support/testing.h"

namespace tercel::test {
namespace {

TEST(Text, ShowsControlCharactersAndKeepsOtherScripts) {
  EXPECT_EQ(printable("a\x1b[31m\n\xC2\x9B猫é"), "a\\x1b[31m\\x0a\\x9b猫é");
}

TEST(Text, SuggestsOnlyNearWords) {
  const std::vector<std::string> keys{"conf", "imgsz", "save_txt", "retina_masks", "source"};
  EXPECT_EQ(did_you_mean("cnof", keys), " Did you mean 'conf'?");
  EXPECT_EQ(did_you_mean("confidence", keys), " Did you mean 'conf'?");
  EXPECT_EQ(did_you_mean("IMGSIZE", keys), " Did you mean 'imgsz'?");
  EXPECT_EQ(did_you_mean("retina", keys), " Did you mean 'retina_masks'?");
  EXPECT_EQ(did_you_mean("banana", keys), "");
}

TEST(Float16, EveryHalfSurvivesTheWayThroughFloat) {
  for (unsigned bits = 0; bits <= 0xFFFF; ++bits) {
    const float value = from_float16(bits);
    ASSERT_EQ(to_float16(value), std::isnan(value) ? (bits & 0x8000U) | 0x7E00U : bits);
  }
}

TEST(Float16, RoundsToNearestAndTiesToEven) {
  EXPECT_EQ(from_float16(to_float16(2049)), 2048);
  EXPECT_EQ(from_float16(to_float16(2051)), 2052);
  EXPECT_EQ(from_float16(to_float16(65519)), 65504);
  EXPECT_TRUE(std::isinf(from_float16(to_float16(65520))));
  EXPECT_EQ(from_float16(to_float16(0x1.8p-24F)), 0x1p-23F);
}

TEST(Tensor, RefusesImpossibleSizesBeforeAllocating) {
  EXPECT_THAT([] { Tensor(ElementType::float32, {1 << 30, 1 << 30, 1 << 30}); }, fails_with(ErrorKind::limit, "limit"));
  EXPECT_THAT([] { Tensor(ElementType::float32, {2, -1}); }, fails_with(ErrorKind::model, "[2, ?]"));
}

TEST(Tensor, ItemsShareMemoryAndConvertToFloat) {
  const Tensor whole(ElementType::int64, {2, 2});
  std::ranges::copy(std::array{1, 2, 3, 4}, whole.elements<std::int64_t>().begin());
  const Tensor second = whole[1].to_float32();
  EXPECT_THAT(second.elements<float>(), testing::ElementsAre(3, 4));
  EXPECT_THAT([&] { whole[2]; }, fails_with(ErrorKind::model, "no item 2"));
}

TEST(Image, BorrowsPackedRowsAndCopiesOtherArrays) {
  const std::array<std::uint8_t, 12> bytes{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const Image mirrored = Image::from_array(&bytes[6], {2, 2}, PixelFormat::rgb, {.row = -6, .pixel = 3});
  EXPECT_FALSE(mirrored.owns_pixels());
  EXPECT_EQ(mirrored.row(1), bytes.data());

  const Image planar = Image::from_array(bytes.data(), {2, 2}, PixelFormat::rgb, {.row = 2, .pixel = 1, .channel = 4});
  EXPECT_THAT(std::span(planar.row(1), 6), testing::ElementsAre(3, 7, 11, 4, 8, 12));
  const Image bgr = copy_as_bgr(planar);
  EXPECT_THAT(std::span(bgr.row(1), 6), testing::ElementsAre(11, 7, 3, 12, 8, 4));
}

TEST(Image, RefusesArraysThatCannotBePictures) {
  const std::uint8_t byte = 0;
  EXPECT_THAT([&] { Image::view(&byte, {0, 4}, PixelFormat::bgr); }, fails_with(ErrorKind::argument, "0x4"));
  EXPECT_THAT([&] { Image::view(&byte, {4, 4}, PixelFormat::bgr, 11); }, fails_with(ErrorKind::argument, "takes 12"));
  EXPECT_THAT([] { Image({100'000, 100'000}, PixelFormat::bgr); }, fails_with(ErrorKind::limit, "100000x100000"));
  EXPECT_THAT([&] { Image::view(&byte, {1, 1}, PixelFormat::gray).mutable_row(0); },
              fails_with(ErrorKind::argument, "borrowed"));
}

TEST(File, AtomicWriteReplacesALinkAndNotItsTarget) {
  const Scratch folder;
  fs::create_symlink(folder.write("input", "kept"), folder.path("output"));
  write_atomically(folder.path("output"), "new");
  EXPECT_EQ(read_text(folder.path("input"), ErrorKind::input), "kept");
  EXPECT_EQ(read_text(folder.path("output"), ErrorKind::input), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
}

TEST(File, RefusesDevicesAndFilesPastTheLimit) {
  const Scratch folder;
  EXPECT_THAT([] { File::open("/dev/zero", ErrorKind::input); }, fails_with(ErrorKind::input, "a pipe or a device"));
  const Limit four("TERCEL_UNSET", "bytes", 4, 4);
  EXPECT_THAT([&] { File::open(folder.write("a", "12345"), ErrorKind::input).read(four); },
              fails_with(ErrorKind::limit, "5 bytes"));
}

TEST(Module, AMissingOneSaysWhatItNeeds) {
  EXPECT_THAT([] { load_any_module({"absent", "libabsent"}); },
              fails_with(ErrorKind::unavailable, "Install libabsent"));
}

TEST(OrderedWorkers, KeepsTheOrderWhenALaterJobEndsFirst) {
  OrderedWorkers<int> workers(2, 3);
  std::promise<void> second_ran;
  workers.submit([&] { return second_ran.get_future().wait(), 1; });
  workers.submit([&] { return second_ran.set_value(), 2; });
  workers.submit([]() -> int { throw Error(ErrorKind::input, "third"); });
  EXPECT_TRUE(workers.full());
  EXPECT_EQ(workers.take(), 1);
  EXPECT_EQ(workers.take(), 2);
  EXPECT_THAT([&] { workers.take(); }, fails_with(ErrorKind::input, "third"));
  EXPECT_TRUE(workers.empty());
}

TEST(Errors, ABrokenPreconditionIsOurBugAndNotTheFiles) {
  const auto misuse = [] { return std::vector<int>().at(1); };
  EXPECT_THAT([&] { concerning("a.jpg", ErrorKind::input, misuse); },
              fails_with(ErrorKind::internal, "a.jpg: a bug in Tercel"));
  EXPECT_THAT([&] { concerning("a.onnx", ErrorKind::model, misuse); }, fails_with(ErrorKind::model, "a.onnx: "));
  EXPECT_THAT([] { concerning("a.jpg", ErrorKind::input, [] { throw std::runtime_error("damaged"); }); },
              fails_with(ErrorKind::input, "a.jpg: damaged"));
}

TEST(Cores, AreBoundByEveryControlGroupAboveInBothVersions) {
  const auto cores = [](const std::string& membership, const std::map<std::string, std::string>& files) {
    const TemporaryFolder root;
    write_atomically(root.path() / "membership", membership);
    for (const auto& [name, text] : files) {
      fs::create_directories((root.path() / name).parent_path());
      write_atomically(root.path() / name, text);
    }
    return cores_by_quota(root.path() / "membership", root.path());
  };
  EXPECT_EQ(cores("0::/a/b\n", {{"a/cpu.max", "250000 100000\n"}, {"a/b/cpu.max", "max 100000\n"}}), 3);
  EXPECT_EQ(cores("0::/\n", {{"cpu.max", "100000 100000\n"}}), 1);
  EXPECT_EQ(cores("5:cpuset:/x\n4:cpu,cpuacct:/docker/x\n",
                  {{"cpu,cpuacct/cpu.cfs_quota_us", "200000\n"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
            2);
  EXPECT_EQ(cores("4:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}), INT_MAX);
}

}  // namespace
}  // namespace tercel::test
