#pragma once

#include <string_view>

#include "base/words.h"

// Where Linux and its distributions keep things.

namespace tercel {

/// A camera's number follows this.
inline constexpr std::string_view kCameraDevice = "/dev/video";
/// Has a link to each camera, under a name that stays when another is plugged in.
inline constexpr std::string_view kCameraLinks = "/dev/v4l/";

/// The certificates that the system trusts, in one file.
inline constexpr Words kCertificateFiles{
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch, Yocto
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, Red Hat, Amazon Linux
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",                                  // Those that follow OpenSSL's own layout
};

}  // namespace tercel
