#include "sinks/render/lettering.h"

#include <fontconfig/fontconfig.h>
#include <pango/pango.h>
#include <pango/pangoft2.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "base/address_space.h"
#include "base/handle.h"
#include "base/log.h"
#include "base/text.h"

namespace tercel {
namespace {

template <class T>
using Object = Handle<T, g_object_unref>;

/// Pango maps fonts, looks them up on threads of its own, and ends the process if it cannot. Call this after any wait,
/// since other threads go on taking memory.
void require_room_for_pango() { require_room(32 * kMebibyte, /*threads=*/3); }

/// The machine's, and those that a wheel brings for a machine that has none.
PangoFontMap* open_fonts() {
  const Handle<FcConfig, FcConfigDestroy> own(FcConfigCreate());
  if (const Handle<FcChar8, FcStrFree> file(FcConfigGetFilename(own.get(), nullptr)); !file) {
    // Or Fontconfig would complain on stderr.
    constexpr std::string_view kSettings =
        "<fontconfig><dir>/usr/share/fonts</dir><cachedir prefix='xdg'>fontconfig</cachedir></fontconfig>";
    FcConfigParseAndLoadFromMemory(own.get(), as_bytes(kSettings).data(), FcFalse);
    FcConfigSetCurrent(own.get());
  }
  FcConfigAppFontAddDir(nullptr, as_bytes((module_folder() / "fonts").native()).data());
  require_room_for_pango();
  return pango_ft2_font_map_new();
}

class Typesetter final : public Lettering {
 public:
  std::string version() const override { return std::string("Pango ") + pango_version_string(); }

  Image letter(const std::string& text, int size, int max_width, const std::string& family) const override {
    const std::scoped_lock lock(mutex_);  // Pango's objects, and the glyphs that they cache, are for one thread.
    require_room_for_pango();
    const Handle<gchar, g_free> valid(g_utf8_make_valid(printable(text).c_str(), -1));
    const Handle<gchar, g_free> families(g_utf8_make_valid((family + ",Noto Sans,sans-serif").c_str(), -1));
    pango_font_description_set_family(font_.get(), families.get() + (family.empty() ? 1 : 0));
    pango_font_description_set_absolute_size(font_.get(), size * PANGO_SCALE);
    const Object<PangoLayout> layout(pango_layout_new(context_.get()));
    pango_layout_set_font_description(layout.get(), font_.get());
    pango_layout_set_text(layout.get(), valid.get(), -1);
    const int margin = std::max(size / 6, 1);
    pango_layout_set_width(layout.get(), std::clamp(max_width - 2 * margin, size, kWidest) * PANGO_SCALE);
    pango_layout_set_ellipsize(layout.get(), PANGO_ELLIPSIZE_MIDDLE);
    if (pango_layout_get_unknown_glyphs_count(layout.get()) > 0 && !std::exchange(has_warned_, true))
      warn(
          "no font has all the letters of '{}', so boxes are drawn. Install one, such as fonts-noto-core or "
          "fonts-noto-cjk",
          valid.get());

    // A font's own line is tall enough for every script that it has. This one is, for the text at hand.
    PangoRectangle ink;
    PangoRectangle line;
    pango_layout_get_pixel_extents(layout.get(), &ink, &line);
    const int baseline = PANGO_PIXELS(pango_layout_get_baseline(layout.get()));
    const int top = std::min(baseline - size * 9 / 10, ink.y - 1);
    const int bottom = std::max(baseline + size * 3 / 10, ink.y + ink.height + 1);

    Image coverage({line.width + 2 * margin, bottom - top}, PixelFormat::gray);
    std::memset(coverage.mutable_row(0), 0, coverage.row_stride() * coverage.height());
    FT_Bitmap bitmap{.rows = static_cast<unsigned>(coverage.height()),
                     .width = static_cast<unsigned>(coverage.width()),
                     .pitch = coverage.width(),
                     .buffer = coverage.mutable_row(0),
                     .num_grays = 256,
                     .pixel_mode = FT_PIXEL_MODE_GRAY};
    pango_ft2_render_layout(&bitmap, layout.get(), margin - line.x, -top);
    return coverage;
  }

 private:
  static constexpr int kWidest = 1 << 20;  // Pixels that Pango's units can hold.

  mutable std::mutex mutex_;
  mutable bool has_warned_ = false;
  Object<PangoFontMap> fonts_{open_fonts()};
  Object<PangoContext> context_{pango_font_map_create_context(fonts_.get())};
  Handle<PangoFontDescription, pango_font_description_free> font_{pango_font_description_from_string("Bold")};
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::Typesetter)
