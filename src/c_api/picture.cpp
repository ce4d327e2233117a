#include "base/pixels.h"
#include "c_api/guard.h"
#include "tercel/yuv.h"

using namespace tercel;

namespace {

std::unique_ptr<tercel_picture> handle_of(Image image) {
  return std::make_unique<tercel_picture>(tercel_picture{std::move(image)});
}

YuvColors known(tercel_yuv_colors colors) {
  static_assert(TERCEL_BT709_FULL_RANGE == static_cast<int>(YuvColors::bt709_full_range));
  return static_cast<YuvColors>(in_range<int>("colors", colors, {TERCEL_BT601, TERCEL_BT709_FULL_RANGE}));
}

}  // namespace

tercel_error* tercel_picture_from_pixels(const uint8_t* pixels, int width, int height, tercel_pixel_format format,
                                         ptrdiff_t row_stride, tercel_picture** picture) {
  return give(picture, [&] { return handle_of(copy_as_bgr(view_of(pixels, {width, height}, format, row_stride))); });
}

tercel_error* tercel_picture_from_nv12(const uint8_t* y, ptrdiff_t y_stride, const uint8_t* uv, ptrdiff_t uv_stride,
                                       int width, int height, tercel_yuv_colors colors, tercel_picture** picture) {
  return give(picture,
              [&] { return handle_of(from_nv12({y, y_stride}, {uv, uv_stride}, {width, height}, known(colors))); });
}

tercel_error* tercel_picture_from_i420(const uint8_t* y, ptrdiff_t y_stride, const uint8_t* u, const uint8_t* v,
                                       ptrdiff_t uv_stride, int width, int height, tercel_yuv_colors colors,
                                       tercel_picture** picture) {
  return give(picture, [&] {
    return handle_of(from_i420({y, y_stride}, {u, uv_stride}, {v, uv_stride}, {width, height}, known(colors)));
  });
}

tercel_error* tercel_result_draw(const tercel_result* result, tercel_picture** picture) {
  return give(picture, [&] {
    const Image& image = required(result, "result")->result.image;
    const bool is_bare = result->style.is_blurred && !image.empty();
    return handle_of(is_bare ? copy_as_bgr(image) : draw(result->result, result->model.names(), result->style.drawing));
  });
}

int tercel_picture_width(const tercel_picture* picture) { return picture->image.width(); }

int tercel_picture_height(const tercel_picture* picture) { return picture->image.height(); }

const uint8_t* tercel_picture_pixels(const tercel_picture* picture) { return picture->image.row(0); }

tercel_error* tercel_picture_save(const tercel_picture* picture, const char* file) {
  return guarded([&] { save_picture(required(picture, "picture")->image, required(file, "file")); });
}

tercel_error* tercel_video_open(const char* file, int frames, int seconds, int quality, const tercel_result* like,
                                tercel_video** video) {
  return give(video, [&] {
    VideoOptions options =
        like != nullptr && like->result.frame ? VideoOptions::like(*like->result.frame) : VideoOptions();
    if (frames != 0) options.rate = {frames, seconds};
    if (quality != 0) options.quality = quality;
    return std::make_unique<tercel_video>(tercel_video{VideoWriter(required(file, "file"), std::move(options))});
  });
}

tercel_error* tercel_video_write(tercel_video* video, const tercel_picture* frame, double time) {
  return guarded([&] {
    required(video, "video")
        ->writer.write(required(frame, "frame")->image, time < 0 ? std::nullopt : std::optional(time));
  });
}

tercel_error* tercel_video_close(tercel_video* video) {
  const std::unique_ptr<tercel_video> owned(video);
  return owned ? guarded([&] { owned->writer.close(); }) : nullptr;
}

void tercel_picture_free(tercel_picture* picture) { delete picture; }
