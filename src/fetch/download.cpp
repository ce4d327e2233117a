#include "fetch/download.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/error.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "fetch/transfer.h"
#include "fetch/url.h"

namespace tercel {
namespace {

constexpr std::chrono::milliseconds kFirstPause{250};

/// Nothing only at the end.
std::string next_piece(Transfer& transfer) {
  std::string piece;
  while (piece.empty() && !transfer.has_ended()) piece = transfer.receive();
  return piece;
}

Reply request_once(const Download& download) {
  Transfer transfer(download);
  const std::string start = next_piece(transfer);
  Reply reply{transfer.status(), nullptr, transfer.responses()};
  const Response& last = reply.responses.back();
  // Not every mirror heeds If-None-Match.
  if (!download.etag.empty() && last.header("etag") == download.etag) reply.status = kNotModified;
  if (reply.status / 100 != 2 || download.is_head) return reply;
  if (lowercase(last.header("content-type")).starts_with("multipart/"))
    fail(download.kind, "this is a live stream; a .streams list reads it as one");
  reply.body = save_body(transfer, start, download);
  return reply;
}

void pause(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  if (stop.stop_requested()) fail(ErrorKind::stopped, "the download was stopped");
}

}  // namespace

std::string Response::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

bool can_carry_token(const std::string& url) { return lowercase(url).starts_with("https:") || is_on_loopback(url); }

std::unique_ptr<TemporaryFile> save_body(Transfer& transfer, std::string start, const Download& download) {
  auto body =
      download.folder.empty() ? std::make_unique<TemporaryFile>() : std::make_unique<TemporaryFile>(download.folder);
  const File file = File::create(body->path());
  const auto total = parse_number<std::uint64_t>(transfer.responses().back().header("content-length")).value_or(0);
  std::size_t received = 0;
  for (std::string piece = std::move(start); !piece.empty(); piece = next_piece(transfer)) {
    limits::kFileBytes.check(received += piece.size(), "the reply");
    file.write(piece);
    if (download.on_progress) download.on_progress({download.name, received, total});
  }
  return body;
}

Reply request(const Download& download) {
  for (int attempt = 1;; ++attempt) {
    try {
      return request_once(download);
    } catch (const Transient& failure) {
      if (attempt >= download.attempts) throw;
      warn("{}: {}; trying again", download.name, failure.what());
      pause(std::max<std::chrono::milliseconds>(kFirstPause * (1 << (attempt - 1)), failure.retry_after()),
            download.stop);
    }
  }
}

std::unique_ptr<TemporaryFile> download(const Download& download) {
  Reply reply = request(download);
  if (!reply.body) fail(download.kind, "the server answered with status {}", reply.status);
  return std::move(reply.body);
}

}  // namespace tercel
