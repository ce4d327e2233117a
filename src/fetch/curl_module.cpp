#include "fetch/curl.h"

namespace tercel {
namespace {

struct LinkedCurl final : CurlModule {
  LinkedCurl() {
    easy_cleanup = curl_easy_cleanup;
    easy_escape = curl_easy_escape;
    easy_getinfo = curl_easy_getinfo;
    easy_init = curl_easy_init;
    easy_nextheader = curl_easy_nextheader;
    easy_setopt = curl_easy_setopt;
    easy_strerror = curl_easy_strerror;
    easy_unescape = curl_easy_unescape;
    free = curl_free;
    multi_add_handle = curl_multi_add_handle;
    multi_cleanup = curl_multi_cleanup;
    multi_info_read = curl_multi_info_read;
    multi_init = curl_multi_init;
    multi_perform = curl_multi_perform;
    multi_poll = curl_multi_poll;
    multi_remove_handle = curl_multi_remove_handle;
    slist_append = curl_slist_append;
    slist_free_all = curl_slist_free_all;
    url = curl_url;
    url_cleanup = curl_url_cleanup;
    url_get = curl_url_get;
    url_set = curl_url_set;
    url_strerror = curl_url_strerror;
  }

  std::string version() const override { return std::string("libcurl ") + curl_version_info(CURLVERSION_NOW)->version; }
};

}  // namespace
}  // namespace tercel

TERCEL_MODULE(tercel::LinkedCurl)
