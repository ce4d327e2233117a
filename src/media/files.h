#pragma once

#include <string>
#include <vector>

namespace tercel {

/// The absolute paths and URLs that a location stands for: pictures and then videos, each sorted.
///
/// In a folder or a glob, the suffix says which files are meant. A file that is named outright, also in a list, is
/// taken whatever its suffix; one in a list is taken even if it is missing, so that it fails in its turn and the
/// others go on. Throws if the location is missing, or stands for nothing.
std::vector<std::string> find_files(const std::string& location);

/// Whether a path or URL ends in the suffix of a video.
bool is_video_name(const std::string& location);

}  // namespace tercel
