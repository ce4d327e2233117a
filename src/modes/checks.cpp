#include <fmt/format.h>
#include <sys/utsname.h>

#include "backends/registry.h"
#include "base/cores.h"
#include "formats/model_file.h"
#include "formats/paddle/lower.h"
#include "http/http.h"
#include "media/display.h"
#include "media/h264.h"
#include "media/picture.h"
#include "media/video.h"
#include "modes/modes.h"
#include "spec/task.h"
#include "tercel/version.h"

namespace tercel {
namespace {

std::string row(std::string_view name, auto describe) {
  std::string state;
  try {
    state = describe();
  } catch (const std::exception& error) {
    state = fmt::format("not available: {}", error.what());
  }
  return fmt::format("  {:<14}{}\n", name, state);
}

}  // namespace

std::string list_paddle_operators() { return fmt::format("{}\n", fmt::join(paddle::operator_names(), "\n")); }

std::string describe_installation() {
  utsname system{};
  uname(&system);
  std::string text =
      fmt::format("Tercel {} on {} {}, {} cores\n\nTasks\n  {}\n\nModel formats, and the back ends that run them\n",
                  version(), system.sysname, system.machine, available_cores(), fmt::join(kTaskNames, ", "));
  for (const ModelFormat& format : model_formats()) {
    std::vector<std::string_view> names;
    for (const BackendEntry& backend : backend_entries()) {
      if (backend.reads(format.runs_as)) names.push_back(backend.module.file);
    }
    text += row(format.name, [&] { return fmt::format("{}", fmt::join(names, ", ")); });
  }

  text += "\nBack ends\n";
  for (const BackendEntry& entry : backend_entries()) {
    text += row(entry.module.file, [&] {
      const std::string devices = fmt::format("{}", fmt::join(entry.load().devices(), ", "));
      return fmt::format("{}; devices: {}", entry.load().version(), devices.empty() ? "none" : devices);
    });
  }

  text += "\nPictures and video\n";
  for (const PictureFormat& format : picture_formats())
    text += row(format.name, [&] { return format.codec().version(); });
  text += row("Video", [] { return video_module().version(); });
  text +=
      row("Saved video", [] { return h264_module().version() + "; H.264 is covered by patents in some countries"; });
  text += row("Cameras", [] { return load_any_module(kCameraModule).version(); });
  text += row("Windows", [] { return load_any_module(kDisplayModule).version(); });
  return text + "\nServing\n" + row("HTTP", [] { return load_any_module(kHttpModule).version(); });
}

}  // namespace tercel
