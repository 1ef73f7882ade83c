#include "engine/ledger/request_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace hello::load {
namespace {

/// About two seconds of 100,000 requests a second.
constexpr std::size_t kMostWaitingBytes = 64 * kMiB;

constexpr int kPatienceWithReaderMs = 1000;

Descriptor create_log(const std::string& path) {
  if (path == "-") throw UsageError("give a file, or a pipe such as >(jq .ms)");
  check_writable(path, [](std::string_view start) {
    return start.starts_with(R"({"at":")") && start.find(R"(,"timings":{)") != std::string_view::npos;
  });
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666));
  if (!file) {
    throw UsageError(fmt::format("cannot write '{}': {}", printable(path),
                                 errno == ENXIO ? "nothing reads that pipe" : errno_text(errno)));
  }
  return file;
}

}  // namespace

RequestLog::RequestLog(const std::string& path, std::optional<Duration> over)
    : file_(create_log(path)),
      bar_(over.value_or(Duration::min())),
      writer_([this] { write_until_finished(); }) {}

RequestLog::~RequestLog() {
  if (writer_.joinable()) finish();
}

void RequestLog::offer(std::string lines) {
  std::unique_lock lock(mutex_);
  if (waiting_bytes_ > kMostWaitingBytes) {
    dropped_lines_ += static_cast<std::uint64_t>(std::ranges::count(lines, '\n'));
    return;
  }
  waiting_bytes_ += lines.capacity();
  waiting_.push_back(std::move(lines));
  lock.unlock();
  changed_.notify_one();
}

void RequestLog::write_until_finished() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return is_finishing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    const std::string lines = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    const auto lost = std::ranges::count(write(lines), '\n');
    lock.lock();
    waiting_bytes_ -= lines.capacity();
    dropped_lines_ += static_cast<std::uint64_t>(lost);
  }
}

std::string_view RequestLog::write(std::string_view lines) {
  std::string_view left = lines;
  while (!left.empty() && error_ == 0) {
    if (const ssize_t size = ::write(file_.get(), left.data(), left.size()); size >= 0) {
      left.remove_prefix(static_cast<std::size_t>(size));
    } else if (errno != EAGAIN && errno != EINTR) {
      error_ = errno;
    } else if (pollfd room{file_.get(), POLLOUT}; ::poll(&room, 1, kPatienceWithReaderMs) == 0) {
      const std::scoped_lock lock(mutex_);
      if (is_finishing_) error_ = EAGAIN;
    }
  }
  // Half a line would make a reader refuse the whole file.
  const std::string_view written = lines.substr(0, lines.size() - left.size());
  if (const auto torn = static_cast<off_t>(written.size() - (written.rfind('\n') + 1)); torn > 0)
    std::ignore = ::ftruncate(file_.get(), ::lseek(file_.get(), 0, SEEK_CUR) - torn);
  return left;
}

std::optional<stats::Finding> RequestLog::finish() {
  {
    const std::scoped_lock lock(mutex_);
    is_finishing_ = true;
  }
  changed_.notify_one();
  writer_.join();
  if (dropped_lines_ == 0) return std::nullopt;
  return stats::Finding{
      "request_log_incomplete",
      fmt::format("{} lines are missing from the request log: {}", format_count(dropped_lines_),
                  error_ == 0 || error_ == EAGAIN
                      ? "it could not be written fast enough; try --request_log_over"
                      : errno_text(error_))};
}

}  // namespace hello::load
