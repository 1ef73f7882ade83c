#include "collector/sink/record_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <glog/logging.h>
#include <sys/file.h>

#include <filesystem>

#include "base/errors.hpp"
#include "base/files.hpp"

namespace hello::sink {
namespace {

namespace fs = std::filesystem;

constexpr off_t kBlockSize = 64 * kKiB;
constexpr int kAppending = O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY;
constexpr mode_t kMode = 0600;  ///< Records can hold a device's configuration.

[[noreturn]] void fail(std::string_view action, const std::string& path, int error = errno) {
  throw UsageError(fmt::format("cannot {} {}: {}", action, path, errno_text(error)));
}

std::string read_range(int fd, off_t from, off_t to, const std::string& path) {
  std::string bytes(to - from, '\0');
  const ssize_t size = ::pread(fd, bytes.data(), bytes.size(), from);
  if (size != to - from) fail("read", path, size < 0 ? errno : EIO);
  return bytes;
}

off_t end_of_last_line(int fd, off_t size, const std::string& path) {
  for (off_t to = size; to > 0; to -= kBlockSize) {
    const off_t from = std::max<off_t>(0, to - kBlockSize);
    const std::size_t line_end = read_range(fd, from, to, path).rfind('\n');
    if (line_end != std::string::npos) return from + static_cast<off_t>(line_end) + 1;
  }
  return 0;
}

/// Syncing a file does not sync its name. Not every file system can do this, so failure is no error.
void sync_folder_of(const std::string& path) {
  const Descriptor folder(::open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder) ::fsync(folder.get());
}

void set_torn_line_aside(int fd, const std::string& path) {
  const off_t size = ::lseek(fd, 0, SEEK_END);
  const off_t whole = end_of_last_line(fd, size, path);
  if (whole == size) return;

  const std::string aside_path = path + ".torn";
  const Descriptor aside(::open(aside_path.c_str(), O_WRONLY | kAppending, kMode));
  int error = aside ? 0 : errno;
  for (off_t from = whole; from < size && error == 0; from += kBlockSize) {
    error = write_all(aside.get(), read_range(fd, from, std::min(size, from + kBlockSize), path));
  }
  if (error == 0) error = write_all(aside.get(), "\n");
  if (error == 0 && ::fdatasync(aside.get()) != 0) error = errno;
  if (error != 0) fail("move a torn last line to", aside_path, error);
  sync_folder_of(aside_path);

  if (::ftruncate(fd, whole) != 0 || ::fdatasync(fd) != 0) fail("cut the torn last line off", path);
  LOG(WARNING) << path << " ended in a torn line of " << format_size(size - whole) << ", now in "
               << aside_path;
}

}  // namespace

Descriptor claim_record_file(const std::string& path) {
  std::error_code ignored;
  const bool is_stream = fs::is_other(path, ignored);
  // Without O_NONBLOCK, a pipe that nobody reads would hang the start.
  Descriptor file(::open(path.c_str(), (is_stream ? O_WRONLY | O_NONBLOCK : O_RDWR) | kAppending, kMode));
  if (!file) fail("open", path);
  if (is_stream) return file;

  if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail("lock", path);
    throw StartError(fmt::format("{} is in use by another server; give each server a file of its own", path));
  }
  set_torn_line_aside(file.get(), path);
  sync_folder_of(path);
  return file;
}

}  // namespace hello::sink
