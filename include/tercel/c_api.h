// Tercel for C, and for any language that can call it. Link with -ltercel_c.
//
// Options are the command line's keys: a list of "key=value" that ends with NULL, or NULL for none. Text is UTF-8. A
// function that can fail returns an error, which the caller frees, or NULL. Coordinates are pixels of the upright
// picture. A model may be used from many threads at once; any other handle, from one at a time.

#ifndef TERCEL_C_API_H
#define TERCEL_C_API_H

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.

#include <stddef.h>
#include <stdint.h>

#include "tercel/api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tercel_error tercel_error;
typedef struct tercel_model tercel_model;
typedef struct tercel_results tercel_results;
typedef struct tercel_result tercel_result;
typedef struct tercel_picture tercel_picture;
typedef struct tercel_video tercel_video;

typedef enum tercel_error_kind {
  TERCEL_ERROR_ARGUMENT = 0,
  TERCEL_ERROR_MODEL = 1,
  TERCEL_ERROR_INPUT = 2,
  TERCEL_ERROR_OUTPUT = 3,
  TERCEL_ERROR_UNAVAILABLE = 4,
  TERCEL_ERROR_LIMIT = 5,
  TERCEL_ERROR_STOPPED = 6,
  TERCEL_ERROR_INTERNAL = 7,
} tercel_error_kind;

typedef enum tercel_pixel_format {
  TERCEL_GRAY = 0,
  TERCEL_BGR = 1,
  TERCEL_RGB = 2,
  TERCEL_BGRA = 3,
  TERCEL_RGBA = 4,
} tercel_pixel_format;

/// What the numbers of a YUV frame stand for. OpenCV assumes the first; HD video is mostly the second, and JPEG the
/// third.
typedef enum tercel_yuv_colors {
  TERCEL_BT601 = 0,
  TERCEL_BT709 = 1,
  TERCEL_BT601_FULL_RANGE = 2,
  TERCEL_BT709_FULL_RANGE = 3,
} tercel_yuv_colors;

/// One object. Later releases may add fields at its end, so take it only by pointer.
typedef struct tercel_detection {
  int label;
  float score;
  double box[4];            ///< Left, top, right and bottom.
  int64_t track_id;         ///< From 1, or 0 if it is not tracked.
  const double* corners;    ///< Four times x and y, of a rotated box or a line of text. Otherwise NULL.
  const double* keypoints;  ///< x, y and a confidence for each, which is 1 if the model gives none.
  size_t keypoint_count;
  const double* outline;  ///< x and y for each point around its mask.
  size_t outline_count;
  const char* text;  ///< What was read, or NULL.
} tercel_detection;

TERCEL_C_API const char* tercel_version(void);

/// It names the file, where there is one, and the cause.
TERCEL_C_API const char* tercel_error_message(const tercel_error* error);
TERCEL_C_API tercel_error_kind tercel_error_get_kind(const tercel_error* error);

/// Opens a model's file, folder or URL. The options are those for loading, such as "device=0" or "recognizer=...".
TERCEL_C_API tercel_error* tercel_model_load(const char* location, const char* const* options, tercel_model** model);
/// "detect", "segment" and so on.
TERCEL_C_API const char* tercel_model_task(const tercel_model* model);
TERCEL_C_API size_t tercel_model_class_count(const tercel_model* model);
/// NULL for a label that it does not have. The name lasts as long as the model.
TERCEL_C_API const char* tercel_model_class_name(const tercel_model* model, int label);

/// One picture in memory, which is not copied. `row_stride` is in bytes, or 0 if the rows have no gaps.
TERCEL_C_API tercel_error* tercel_predict_pixels(const tercel_model* model, const uint8_t* pixels, int width,
                                                 int height, tercel_pixel_format format, ptrdiff_t row_stride,
                                                 const char* const* options, tercel_result** result);
/// The content of a picture's file.
TERCEL_C_API tercel_error* tercel_predict_encoded(const tercel_model* model, const void* bytes, size_t size,
                                                  const char* const* options, tercel_result** result);
/// Its result can be drawn.
TERCEL_C_API tercel_error* tercel_predict_picture(const tercel_model* model, const tercel_picture* picture,
                                                  const char* const* options, tercel_result** result);

/// Each starts on a file, folder, glob, list, URL or stream. The results may outlive the model.
TERCEL_C_API tercel_error* tercel_predict(const tercel_model* model, const char* source, const char* const* options,
                                          tercel_results** results);
TERCEL_C_API tercel_error* tercel_track(const tercel_model* model, const char* source, const char* const* options,
                                        tercel_results** results);
/// Waits for the next result, which is NULL at the end. An input that fails gives an error, and the rest go on.
TERCEL_C_API tercel_error* tercel_results_next(tercel_results* results, tercel_result** result);
/// Ends them early. Only this may be called from another thread meanwhile.
TERCEL_C_API void tercel_results_stop(tercel_results* results);

// What these point to lasts as long as the result.

TERCEL_C_API const char* tercel_result_path(const tercel_result* result);
/// From 1 in a video, and 0 for a picture.
TERCEL_C_API int64_t tercel_result_frame(const tercel_result* result);
/// Seconds into its video, or -1 for a picture.
TERCEL_C_API double tercel_result_time(const tercel_result* result);
TERCEL_C_API int tercel_result_width(const tercel_result* result);
TERCEL_C_API int tercel_result_height(const tercel_result* result);
TERCEL_C_API size_t tercel_result_count(const tercel_result* result);
/// NULL past the last.
TERCEL_C_API const tercel_detection* tercel_result_detection(const tercel_result* result, size_t index);
/// One for each class of a classifier. Otherwise NULL, as the next two are for other tasks.
TERCEL_C_API const float* tercel_result_probabilities(const tercel_result* result);
/// Each pixel's label, row by row, or 65535 for none.
TERCEL_C_API const uint16_t* tercel_result_semantic(const tercel_result* result);
/// Each pixel's metres.
TERCEL_C_API const float* tercel_result_depth(const tercel_result* result);
/// Its line of `jsonl=`. NULL if there is no memory for it.
TERCEL_C_API const char* tercel_result_json(tercel_result* result);

// Pictures. Each holds pixels of its own, as BGR with no gap between rows.

TERCEL_C_API tercel_error* tercel_picture_from_pixels(const uint8_t* pixels, int width, int height,
                                                      tercel_pixel_format format, ptrdiff_t row_stride,
                                                      tercel_picture** picture);
/// Chroma has half the width and height, rounded up. Strides are in bytes, or 0 if the rows have no gaps.
TERCEL_C_API tercel_error* tercel_picture_from_nv12(const uint8_t* y, ptrdiff_t y_stride, const uint8_t* uv,
                                                    ptrdiff_t uv_stride, int width, int height,
                                                    tercel_yuv_colors colors, tercel_picture** picture);
TERCEL_C_API tercel_error* tercel_picture_from_i420(const uint8_t* y, ptrdiff_t y_stride, const uint8_t* u,
                                                    const uint8_t* v, ptrdiff_t uv_stride, int width, int height,
                                                    tercel_yuv_colors colors, tercel_picture** picture);
/// As the command line draws it under the call's options, such as "line_width=2" or "blur=True". Unless the call was
/// `tercel_predict_picture`, those must include "keep_image=True".
TERCEL_C_API tercel_error* tercel_result_draw(const tercel_result* result, tercel_picture** picture);
TERCEL_C_API int tercel_picture_width(const tercel_picture* picture);
TERCEL_C_API int tercel_picture_height(const tercel_picture* picture);
TERCEL_C_API const uint8_t* tercel_picture_pixels(const tercel_picture* picture);
/// As .jpg or .png.
TERCEL_C_API tercel_error* tercel_picture_save(const tercel_picture* picture, const char* file);

/// Starts a .mp4 with H.264, or a .avi with Motion JPEG. It has the rate, aspect and sound of the video that `like` is
/// a frame of; for NULL, 30 frames in a second. Unless they are 0, so many `frames` take so many `seconds` instead, and
/// `quality` is from 1 to 100.
TERCEL_C_API tercel_error* tercel_video_open(const char* file, int frames, int seconds, int quality,
                                             const tercel_result* like, tercel_video** video);
/// `time` is in seconds. If it is negative, the frame follows at the video's rate.
TERCEL_C_API tercel_error* tercel_video_write(tercel_video* video, const tercel_picture* frame, double time);
/// Adds the index and the sound, and frees the video even if that fails. It takes NULL too.
TERCEL_C_API tercel_error* tercel_video_close(tercel_video* video);

/// Each takes NULL too.
TERCEL_C_API void tercel_error_free(tercel_error* error);
TERCEL_C_API void tercel_model_free(tercel_model* model);
TERCEL_C_API void tercel_results_free(tercel_results* results);
TERCEL_C_API void tercel_result_free(tercel_result* result);
TERCEL_C_API void tercel_picture_free(tercel_picture* picture);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*, readability-identifier-naming)

#endif
