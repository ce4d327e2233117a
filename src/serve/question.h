#pragma once

#include "http/http.h"
#include "keys/settings.h"
#include "serve/routes.h"
#include "tercel/source.h"

namespace tercel {

/// What a request asks of a model.
struct Question {
  Bytes picture;
  std::string name;  ///< Of the picture, for messages.
  Settings settings;
};

/// What a request may ask for at most.
struct QuestionLimits {
  int imgsz = 0;
  int tiled_imgsz = 0;  ///< Each tile costs an inference at that size.
  int max_det = 0;
};

/// Takes the picture out of the request, and reads its keys over `defaults`. Only the keys of a call are let through,
/// and none of those names a file. Throws an Error that names the cause.
Question read_question(HttpRequest& request, Endpoint endpoint, const Arguments& defaults, QuestionLimits most);

}  // namespace tercel
