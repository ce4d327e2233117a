#include "calibration/pictures.h"

#include <cstring>
#include <set>

#include "base/digest.h"
#include "base/log.h"
#include "base/pixels.h"
#include "base/text.h"
#include "calibration/evenly.h"
#include "evaluation/splits.h"
#include "media/files.h"
#include "media/frames.h"
#include "media/picture.h"
#include "preprocess/preprocess.h"

namespace tercel {
namespace {

/// By which a copy is known too, without reading it.
std::pair<fs::path, std::uintmax_t> mark_of(const fs::path& file) {
  std::error_code absent;
  return {file.filename(), fs::file_size(file, absent)};
}

std::vector<fs::path> files_in(const fs::path& location) {
  std::vector<fs::path> files = fs::is_directory(location) ? pictures_in(location) : std::vector<fs::path>();
  if (!files.empty()) return files;
  for (std::string& file : find_files(location)) files.emplace_back(std::move(file));
  return files;
}

FrameReader reader_of(const Input& input, ReadOptions options) {
  return {[source = Source(input)]() mutable { return source.next(); }, std::move(options)};
}

/// As JPEGs, which take a twentieth of the memory. The stride doubles whenever there are too many.
void add_frames(const fs::path& video, std::size_t most, const std::stop_token& stop, std::vector<Input>& stills) {
  std::vector<Input> frames;
  FrameReader reader = reader_of(video, {.stop = stop});
  for (std::size_t count = 0, stride = 1; std::optional<Frame> frame = reader.next(); ++count) {
    if (frames.size() == 2 * most) {
      frames = evenly(std::move(frames), most);
      stride *= 2;
    }
    if (count % stride != 0 || stop.stop_requested()) continue;
    try {
      const std::string jpeg = encode_jpeg(frame->decode());
      frames.emplace_back(Bytes(jpeg.begin(), jpeg.end()), frame->path);
    } catch (const std::exception&) {
      warn("skipped {}", current_error(frame->path, ErrorKind::input).what());
    }
  }
  std::ranges::move(evenly(std::move(frames), most), std::back_inserter(stills));
}

}  // namespace

PictureFiles::PictureFiles(const fs::path& location) {
  concerning(location.string(), ErrorKind::input, [&] {
    unpacked = unpack_if_archive(location);
    const fs::path& place = unpacked ? unpacked->path() : location;
    for (const char* split : {"train", "val", "test"}) {
      if (others.empty()) (used.empty() ? used : others) = pictures_of_split(place, split);
    }
    if (used.empty() && is_description(place)) fail(ErrorKind::input, "none of its splits has a picture here");
  });
  if (used.empty()) used = files_in(unpacked ? unpacked->path() : location);
  used = evenly(std::move(used), kMostCalibrated);
  const std::set<fs::path> known(used.begin(), used.end());
  std::erase_if(others, [&](const fs::path& picture) { return known.contains(picture); });
}

std::string PictureFiles::stamps() const {
  std::string stamps;
  for (const fs::path& file : used) {
    std::error_code absent;
    // What was unpacked has a new path and time in each run, so its content stands for it.
    stamps += unpacked ? fingerprint({as_text(MappedFile(File::open(file, ErrorKind::input)).bytes())})
                       : fmt::format("{} {} {};", file.string(), fs::file_size(file, absent),
                                     fs::last_write_time(file, absent).time_since_epoch().count());
  }
  return stamps;
}

std::size_t PictureFiles::count_used(std::span<const fs::path> pictures) const {
  std::set<std::pair<fs::path, std::uintmax_t>> marks;
  for (const fs::path& file : used) marks.insert(mark_of(file));
  return std::ranges::count_if(pictures, [&](const fs::path& picture) { return marks.contains(mark_of(picture)); });
}

std::vector<Input> stills_of(std::span<const fs::path> files, std::size_t most, const std::stop_token& stop) {
  const std::vector<fs::path> chosen = evenly(std::vector(files.begin(), files.end()), most);
  std::vector<Input> stills;
  for (const fs::path& file : chosen)
    is_video_name(file) ? add_frames(file, most / chosen.size(), stop, stills) : void(stills.emplace_back(file));
  return stills;
}

Example example_of(const Input& still, const Recipe& recipe, int batch) {
  return concerning(still.name(), ErrorKind::input, [&] {
    const PixelFormat format = recipe.colors == PixelFormat::rgb ? PixelFormat::bgr : recipe.colors;
    const Image image = reader_of(still, {.format = format, .reads_videos = false}).next().value().decode();
    check_channels(image, recipe);
    const ImageInfo geometry = plan_input(recipe, image.size());
    const Tensor input(recipe.type, recipe.input_shape(batch, geometry.size()));
    for (int slot = 0; slot < batch; ++slot) preprocess(image, recipe, geometry, input[slot]);
    return Example{input, geometry};
  });
}

}  // namespace tercel
