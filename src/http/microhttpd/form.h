#pragma once

#include <microhttpd.h>

#include "http/http.h"

namespace tercel::microhttpd {

/// If the request's body is a form, moves its parts to the fields. Throws an Error that says why it cannot be read.
void read_form(MHD_Connection* connection, HttpRequest& request);

}  // namespace tercel::microhttpd
