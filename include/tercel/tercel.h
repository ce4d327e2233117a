#pragma once

// The whole public API.

#include "tercel/auto_backend.h"
#include "tercel/error.h"
#include "tercel/geometry.h"
#include "tercel/image.h"
#include "tercel/image_info.h"
#include "tercel/model.h"
#include "tercel/ocr.h"
#include "tercel/options.h"
#include "tercel/output.h"
#include "tercel/region.h"
#include "tercel/result.h"
#include "tercel/shapes.h"
#include "tercel/size.h"
#include "tercel/source.h"
#include "tercel/tracker.h"
#include "tercel/version.h"
#include "tercel/video.h"
#include "tercel/video_writer.h"
#include "tercel/yuv.h"
#include "tercel/zones.h"
