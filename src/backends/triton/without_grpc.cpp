// Takes the place of grpc.cpp where that library is not found.

#include "backends/triton/client.h"
#include "base/error.h"

namespace tercel::triton {

std::string grpc_version() { return "none"; }

std::unique_ptr<Client> grpc_client(const Address& /*address*/, const Policy& /*policy*/) {
  fail(ErrorKind::unavailable, "this Tercel was built without gRPC. Use the server's http address");
}

}  // namespace tercel::triton
