#include <SDL.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/handle.h"
#include "base/text.h"
#include "media/display.h"

namespace tercel {
namespace {

template <class T>
T* expect(T* object) {
  if (object == nullptr) fail(ErrorKind::output, "the window failed: {}", SDL_GetError());
  return object;
}

/// The largest block of the picture's shape within the frame, centred.
SDL_Rect fitted(Size picture, Size frame) {
  const double scale = std::min(1.0 * frame.width / picture.width, 1.0 * frame.height / picture.height);
  const int width = std::max(static_cast<int>(picture.width * scale), 1);
  const int height = std::max(static_cast<int>(picture.height * scale), 1);
  return {(frame.width - width) / 2, (frame.height - height) / 2, width, height};
}

class SdlDisplay final : public Display {
 public:
  SdlDisplay() {
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");  // Loading OpenGL would take longer than all the copying.
    if (SDL_VideoInit(nullptr) != 0 || is_one_of(SDL_GetCurrentVideoDriver(), {"dummy", "offscreen", "evdev"})) {
      SDL_VideoQuit();
      fail(ErrorKind::unavailable, "there is no screen");
    }
  }
  SdlDisplay(const SdlDisplay&) = delete;
  SdlDisplay& operator=(const SdlDisplay&) = delete;
  ~SdlDisplay() override {
    windows_.clear();
    SDL_VideoQuit();
  }

  void show(std::size_t number, const std::string& title, const Image& picture) override {
    Window& window = windows_[number];
    if (!window) window = open_window(picture.size());
    SDL_SetWindowTitle(window.get(), printable(title).c_str());
    const Handle<SDL_Surface, SDL_FreeSurface> pixels(expect(SDL_CreateRGBSurfaceWithFormatFrom(
        const_cast<std::uint8_t*>(picture.row(0)),  // NOLINT(cppcoreguidelines-pro-type-const-cast): only read.
        picture.width(), picture.height(), 24, static_cast<int>(picture.row_stride()), SDL_PIXELFORMAT_BGR24)));
    SDL_Surface* screen = expect(SDL_GetWindowSurface(window.get()));
    SDL_Rect target = fitted(picture.size(), {screen->w, screen->h});
    SDL_FillRect(screen, nullptr, 0);
    SDL_BlitScaled(pixels.get(), nullptr, screen, &target);
    SDL_UpdateWindowSurface(window.get());
  }

  bool wants_to_quit(std::chrono::milliseconds wait) override {
    const auto end = std::chrono::steady_clock::now() + wait;
    SDL_Event event;
    while (SDL_WaitEventTimeout(&event, static_cast<int>(std::max<std::int64_t>(wait.count(), 0))) != 0) {
      if (event.type == SDL_WINDOWEVENT && event.window.event == SDL_WINDOWEVENT_CLOSE) return true;
      if (event.type == SDL_KEYDOWN && (event.key.keysym.sym == SDLK_q || event.key.keysym.sym == SDLK_ESCAPE))
        return true;
      wait = std::chrono::duration_cast<std::chrono::milliseconds>(end - std::chrono::steady_clock::now());
    }
    return false;
  }

 private:
  using Window = Handle<SDL_Window, SDL_DestroyWindow>;

  static Window open_window(Size picture) {
    SDL_Rect room{0, 0, picture.width, picture.height};
    SDL_GetDisplayUsableBounds(0, &room);
    const SDL_Rect size = fitted(picture, {std::min(room.w, picture.width), std::min(room.h, picture.height)});
    return Window(expect(
        SDL_CreateWindow("", SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, size.w, size.h, SDL_WINDOW_RESIZABLE)));
  }

  std::map<std::size_t, Window> windows_;
};

class SdlModule final : public DisplayModule {
 public:
  std::string version() const override {
    return fmt::format("SDL {}.{}.{}", SDL_MAJOR_VERSION, SDL_MINOR_VERSION, SDL_PATCHLEVEL);
  }
  std::unique_ptr<Display> open() const override { return std::make_unique<SdlDisplay>(); }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::SdlModule)
