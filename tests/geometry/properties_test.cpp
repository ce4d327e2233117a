// ImageInfo through random sequences of steps.

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "support/testing.h"
#include "tercel/image_info.h"

namespace tercel::test {
namespace {

constexpr double kExact = 1e-6;  // Pixels.

Rect random_window(Random& random, Size canvas) {
  return {random.integer(-3, canvas.width / 2), random.integer(-3, canvas.height / 2),
          random.integer(1, canvas.width + 3), random.integer(1, canvas.height + 3)};
}

ImageInfo random_step(Random& random, const ImageInfo& info) {
  switch (random.integer(0, 9)) {
    case 0: return info.resize(random.size(500));
    case 1: return info.resize_shorter(random.integer(1, 300), 301);
    case 2: return info.resize_longer(random.integer(1, 300));
    case 3: return info.crop(random_window(random, info.size()));
    case 4: return info.center_crop(random.size(300));
    case 5: return info.resized_crop(random_window(random, info.size()), random.size(300));
    case 6: return info.pad({random.integer(0, 9), random.integer(0, 9), random.integer(0, 9), random.integer(0, 9)});
    case 7: return random.integer(0, 1) == 0 ? info.flip_horizontal() : info.flip_vertical();
    case 8: return info.rotate90(random.integer(-4, 4));
    default: return info.normalize({random.real(0, 1)}, {random.real(0.1, 2)});
  }
}

ImageInfo random_history(Random& random) {
  ImageInfo info(random.size(500));
  for (int steps = random.integer(0, 6); steps > 0; --steps) info = random_step(random, info);
  return info;
}

Point random_point(Random& random) { return {random.real(-50, 550), random.real(-50, 550)}; }

RotatedBox random_rotated(Random& random) {
  return {random_point(random), random.real(1, 99), random.real(1, 99), random.real(-3, 3)};
}

double distance(Point a, Point b) { return std::hypot(a.x - b.x, a.y - b.y); }

TEST(GeometryProperty, EveryShapeComesBackExactly) {
  for_seeds(3000, [](Random& random) {
    const ImageInfo info = random_history(random);
    const Polygon polygon{random_point(random), random_point(random), random_point(random)};
    const Polygon polygon_back = info.to_original(info.to_current(polygon));
    const Points points_back = info.to_original(info.to_current(Points(polygon, info.original_size())));
    for (std::size_t i = 0; i < polygon.size(); ++i) {
      EXPECT_LT(distance(polygon_back[i], polygon[i]), kExact);
      EXPECT_LT(distance(points_back[i], polygon[i]), kExact);
    }

    const Box box = bounds(polygon);
    const Box box_back = info.to_original(info.to_current(box));
    EXPECT_LT(distance({box_back.x1, box_back.y1}, {box.x1, box.y1}), kExact);
    EXPECT_LT(distance({box_back.x2, box_back.y2}, {box.x2, box.y2}), kExact);

    const RotatedBox rotated = random_rotated(random);
    const auto corners_back = info.to_original(info.to_current(rotated)).corners();
    for (std::size_t i = 0; i < 4; ++i) EXPECT_LT(distance(corners_back[i], rotated.corners()[i]), kExact);
  });
}

TEST(GeometryProperty, ABoxStaysTheBoundsOfItsPoints) {
  for_seeds(1000, [](Random& random) {
    const ImageInfo info = random_history(random);
    const Polygon polygon{random_point(random), random_point(random), random_point(random)};
    EXPECT_EQ(info.to_current(bounds(polygon)), bounds(info.to_current(polygon)));
  });
}

TEST(GeometryProperty, ARotatedBoxKeepsItsCornersUnderEqualScales) {
  for_seeds(1000, [](Random& random) {
    const Size size = random.size(100);
    const ImageInfo info =
        ImageInfo(size).resize({3 * size.width, 3 * size.height}).rotate90(random.integer(0, 3)).flip_vertical();
    const RotatedBox box = random_rotated(random);
    for (const Point corner : box.corners()) {
      const auto is_image = [&](Point mapped) { return distance(mapped, info.to_current(corner)) < kExact; };
      EXPECT_EQ(std::ranges::count_if(info.to_current(box).corners(), is_image), 1);
    }
  });
}

TEST(GeometryProperty, AHistoryEqualsItsStepsOneByOne) {
  for_seeds(1000, [](Random& random) {
    ImageInfo whole(random.size(500));
    const Points start({random_point(random)}, whole.size());
    Points stepped = start;
    for (int step = 0; step < 5; ++step) {
      Random same = random;
      stepped = random_step(same, ImageInfo(whole.size())).to_current(stepped);
      whole = random_step(random, whole);
    }
    EXPECT_LT(distance(whole.to_current(start)[0], stepped[0]), kExact);
    EXPECT_EQ(whole.to_current(start).visible(0), stepped.visible(0));
  });
}

/// Does the same to real pixels as to the ImageInfo. Resizes are whole enlargements, which lose nothing.
void step_both(Random& random, ImageInfo& info, cv::Mat& pixels) {
  const int choice = random.integer(0, 5);
  if (choice == 0) {
    info = info.resize({pixels.cols * random.integer(1, 2), pixels.rows * random.integer(1, 2)});
    cv::resize(pixels.clone(), pixels, {info.size().width, info.size().height}, 0, 0, cv::INTER_NEAREST);
  } else if (choice == 1) {
    const int x = random.integer(0, pixels.cols / 2);
    const int y = random.integer(0, pixels.rows / 2);
    const Rect window{x, y, random.integer(1, pixels.cols - x), random.integer(1, pixels.rows - y)};
    info = info.crop(window);
    pixels = pixels({x, y, window.width, window.height}).clone();
  } else if (choice == 2) {
    const Padding padding{random.integer(0, 5), random.integer(0, 5), random.integer(0, 5), random.integer(0, 5)};
    info = info.pad(padding);
    cv::copyMakeBorder(pixels.clone(), pixels, padding.top, padding.bottom, padding.left, padding.right,
                       cv::BORDER_CONSTANT);
  } else if (choice == 3) {
    info = info.rotate90();
    cv::rotate(pixels.clone(), pixels, cv::ROTATE_90_COUNTERCLOCKWISE);
  } else {
    info = choice == 4 ? info.flip_vertical() : info.flip_horizontal();
    cv::flip(pixels.clone(), pixels, choice - 4);
  }
}

TEST(GeometryProperty, AMaskGoesWhereItsPixelsGoAndComesBack) {
  for_seeds(500, [](Random& random) {
    ImageInfo info(random.size(24));
    const Size size = info.size();
    std::vector<std::uint8_t> bits(static_cast<std::size_t>(size.width) * size.height);
    std::ranges::generate(bits, [&] { return random.integer(0, 1); });
    const Mask mask(size, {0, 0, size.width, size.height}, bits);
    cv::Mat pixels = cv::Mat(bits, true).reshape(1, size.height);
    for (int step = 0; step < 5; ++step) step_both(random, info, pixels);

    const Mask moved = info.to_current(mask);
    for (int y = 0; y < pixels.rows; ++y) {
      for (int x = 0; x < pixels.cols; ++x) ASSERT_EQ(moved.at(x, y), pixels.at<std::uint8_t>(y, x) != 0);
    }
    const Mask back = info.to_original(moved);
    const Box kept = info.to_original(info.content());
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        const bool wholly_kept = x >= kept.x1 && x + 1 <= kept.x2 && y >= kept.y1 && y + 1 <= kept.y2;
        ASSERT_TRUE(wholly_kept ? back.at(x, y) == mask.at(x, y) : !back.at(x, y) || mask.at(x, y));
      }
    }
  });
}

}  // namespace
}  // namespace tercel::test
