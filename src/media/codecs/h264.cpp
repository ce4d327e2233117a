#include "media/h264.h"

#include <wels/codec_api.h>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/handle.h"
#include "media/fraction.h"

namespace tercel {
namespace {

constexpr int kUsualQuality = 60;

/// Six more double the steps of the rounding.
int quantiser_for(int quality) {
  constexpr double kCoarsest = 51;
  constexpr double kFinest = 10;
  return static_cast<int>(std::lround(std::lerp(kCoarsest, kFinest, (quality - 1) / 99.0)));
}

void describe_pixels(double aspect, SSpatialLayerConfig& layer) {
  layer.bVideoSignalTypePresent = layer.bColorDescriptionPresent = true;
  layer.uiVideoFormat = VF_UNDEF;
  layer.uiColorPrimaries = CP_BT709;
  layer.uiTransferCharacteristics = TRC_BT709;
  layer.uiColorMatrix = CM_SMPTE170M;
  const Fraction ratio = as_fraction(aspect);
  layer.bAspectRatioPresent = true;
  layer.eAspectRatio = ASP_EXT_SAR;
  layer.sAspectRatioExtWidth = ratio.numerator;
  layer.sAspectRatioExtHeight = ratio.denominator;
}

std::string units_of(const SFrameBSInfo& coded) {
  std::string units;
  for (const SLayerBSInfo& layer : std::span(coded.sLayerInfo, coded.iLayerNum)) {
    const int bytes = std::reduce(layer.pNalLengthInByte, layer.pNalLengthInByte + layer.iNalCount);
    units.append(layer.pBsBuf, layer.pBsBuf + bytes);
  }
  return units;
}

class OpenH264Encoder final : public H264Encoder {
 public:
  OpenH264Encoder(Size size, const VideoOptions& options) : size_(size) {
    ISVCEncoder* encoder = nullptr;
    if (WelsCreateSVCEncoder(&encoder) != 0) throw std::bad_alloc();
    encoder_.reset(encoder);
    int silence = WELS_LOG_QUIET;
    encoder_->SetOption(ENCODER_OPTION_TRACE_LEVEL, &silence);

    SEncParamExt settings{};
    encoder_->GetDefaultParams(&settings);
    SSpatialLayerConfig& layer = settings.sSpatialLayers[0];
    settings.iPicWidth = layer.iVideoWidth = size.width;
    settings.iPicHeight = layer.iVideoHeight = size.height;
    settings.fMaxFrameRate = layer.fFrameRate =
        static_cast<float>(std::clamp(1.0 * options.rate.numerator / options.rate.denominator, 1.0, 60.0));
    // One quality for all frames, and none left out for a bit rate's sake.
    settings.iRCMode = RC_OFF_MODE;
    layer.iDLayerQp = quantiser_for(options.quality.value_or(kUsualQuality));
    settings.bEnableFrameSkip = settings.bEnableAdaptiveQuant = settings.bEnableBackgroundDetection = false;
    settings.iEntropyCodingModeFlag = 1;  // CABAC.
    layer.uiProfileIdc = PRO_HIGH;
    settings.eSpsPpsIdStrategy = CONSTANT_ID;  // An MP4 states them once.
    settings.iMultipleThreadIdc = 1;
    describe_pixels(options.pixel_aspect, layer);
    if (encoder_->InitializeExt(&settings) != cmResultSuccess)
      fail(ErrorKind::output, "OpenH264 cannot encode frames of {}x{}", size.width, size.height);
  }

  std::string headers() override {
    SFrameBSInfo coded{};
    if (encoder_->EncodeParameterSets(&coded) != cmResultSuccess) fail(ErrorKind::output, "OpenH264 gives no headers");
    return units_of(coded);
  }

  Coded encode(const Planes& frame, bool must_be_key) override {
    SSourcePicture picture{.iColorFormat = videoFormatI420, .iPicWidth = size_.width, .iPicHeight = size_.height};
    std::ranges::copy(frame.starts, picture.pData);
    std::ranges::copy(frame.strides, picture.iStride);
    if (must_be_key) encoder_->ForceIntraFrame(true);
    SFrameBSInfo coded{};
    if (encoder_->EncodeFrame(&picture, &coded) != cmResultSuccess || coded.eFrameType == videoFrameTypeSkip)
      fail(ErrorKind::output, "OpenH264 cannot encode a frame. Try a lower quality");
    return {units_of(coded), coded.eFrameType == videoFrameTypeIDR};
  }

 private:
  Size size_;
  Handle<ISVCEncoder, WelsDestroySVCEncoder> encoder_;
};

class OpenH264Module final : public H264Module {
 public:
  std::string version() const override {
    const OpenH264Version version = WelsGetCodecVersion();
    return fmt::format("OpenH264 {}.{}.{}", version.uMajor, version.uMinor, version.uRevision);
  }

  std::unique_ptr<H264Encoder> create(Size size, const VideoOptions& options) const override {
    return std::make_unique<OpenH264Encoder>(size, options);
  }
};

}  // namespace

}  // namespace tercel

TERCEL_MODULE(tercel::OpenH264Module)
