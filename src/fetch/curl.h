#pragma once

#include <curl/curl.h>

#include "base/handle.h"
#include "base/module.h"

namespace tercel {

/// libcurl's functions, under their names without `curl_`. It is a module, since it brings thirty libraries with it,
/// and most runs have no URL.
struct CurlModule : Module {
  decltype(&curl_easy_cleanup) easy_cleanup;
  decltype(&curl_easy_escape) easy_escape;
  decltype(&curl_easy_getinfo) easy_getinfo;
  decltype(&curl_easy_init) easy_init;
  decltype(&curl_easy_nextheader) easy_nextheader;
  decltype(&curl_easy_setopt) easy_setopt;
  decltype(&curl_easy_strerror) easy_strerror;
  decltype(&curl_easy_unescape) easy_unescape;
  decltype(&curl_free) free;
  decltype(&curl_multi_add_handle) multi_add_handle;
  decltype(&curl_multi_cleanup) multi_cleanup;
  decltype(&curl_multi_info_read) multi_info_read;
  decltype(&curl_multi_init) multi_init;
  decltype(&curl_multi_perform) multi_perform;
  decltype(&curl_multi_poll) multi_poll;
  decltype(&curl_multi_remove_handle) multi_remove_handle;
  decltype(&curl_slist_append) slist_append;
  decltype(&curl_slist_free_all) slist_free_all;
  decltype(&curl_url) url;
  decltype(&curl_url_cleanup) url_cleanup;
  decltype(&curl_url_get) url_get;
  decltype(&curl_url_set) url_set;
  decltype(&curl_url_strerror) url_strerror;
};

inline const CurlModule& curl() { return load_module<CurlModule>({"curl", "libcurl"}); }

template <auto kRelease, class T>
void release_with_curl(T* object) {
  (curl().*kRelease)(object);
}

/// Owns an object of libcurl's. `kRelease` is a member of CurlModule.
template <class T, auto kRelease>
using CurlHandle = Handle<T, release_with_curl<kRelease, T>>;

}  // namespace tercel
