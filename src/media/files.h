#pragma once

#include <string>
#include <vector>

#include "tercel/source.h"

namespace tercel {

/// The absolute paths and URLs that a location stands for: pictures and then videos, each sorted.
///
/// In a folder or a glob, the suffix says which files are meant. A file that is named outright, also in a list, is
/// taken whatever its suffix; one in a list is taken even if it is missing, so that it fails in its turn and the
/// others go on. Throws if the location is missing, or stands for nothing.
std::vector<std::string> find_files(const std::string& location);

/// The same, or the live streams that a camera's number or device, a URL or a .streams list stands for.
std::vector<Input> find_inputs(const std::string& location);

/// The same for one of several locations. Its `place` among them, from 1, is the entry of what is in no list.
std::vector<Input> find_inputs(const std::string& location, std::size_t place);

/// What its results are called, if it is the source's input of this index, from 0.
std::string result_path(const Input& input, std::size_t index);

/// Whether its scheme is one that only streams have, such as rtsp.
bool is_stream_url(const std::string& location);
/// Whether it is an http(s) URL with no suffix that says it is a file.
bool may_be_stream_url(const std::string& location);

/// Whether a path or URL ends in the suffix of a picture, or of a video.
bool is_picture_name(const std::string& location);
bool is_video_name(const std::string& location);

}  // namespace tercel
