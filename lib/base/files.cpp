#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/standard_streams.hpp"
#include "base/text.hpp"
#include "base/transcode.hpp"

namespace hello {
namespace {

[[noreturn]] void fail(std::string_view verb, const std::string& path, int error) {
  throw UsageError(fmt::format("cannot {} '{}': {}", verb, printable(path), errno_text(error)));
}

void unify_line_ends(std::string& text) {
  std::size_t size = 0;
  char previous = '\0';
  for (const char c : text) {
    if (c != '\n' || previous != '\r') text[size++] = c == '\r' ? '\n' : c;
    previous = c;
  }
  text.resize(size);
}

bool is_written_in_place(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return false;
  if (S_ISDIR(status.st_mode)) fail("write", path, EISDIR);
  if (::access(path.c_str(), W_OK) != 0) fail("write", path, errno);
  return !S_ISREG(status.st_mode) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
}

/// A new file beside the destination, which it can replace. Otherwise it is removed.
class Replacement {
 public:
  explicit Replacement(const std::string& path) : path_(path) {
    std::error_code error;
    destination_ = std::filesystem::weakly_canonical(path, error);
    if (error || path.empty()) fail("write", path, path.empty() ? ENOENT : error.value());
    temporary_ = fmt::format("{}.{}.tmp", destination_, ::gettid());
    file_ =
        Descriptor(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666));
    if (!file_) fail("write", path, errno);
  }
  ~Replacement() { ::unlink(temporary_.c_str()); }

  void commit(std::string_view content) {
    struct stat old{};
    if (::stat(destination_.c_str(), &old) == 0) ::fchmod(file_.get(), old.st_mode & 0777);
    if (const int error = write_all(file_.get(), content)) fail("write", path_, error);
    if (::fdatasync(file_.get()) != 0 || ::rename(temporary_.c_str(), destination_.c_str()) != 0) {
      fail("write", path_, errno);
    }
  }

 private:
  std::string path_;
  std::string destination_;
  std::string temporary_;
  Descriptor file_;
};

}  // namespace

std::string read_file(const std::string& path, std::size_t limit) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // Standard input cannot be opened anew if it is a socket, or another user's pipe.
  if (!file && path == "/dev/stdin") file = Descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!file) fail("read", path, errno);
  note_file_read(path);
  std::string content;
  // Growing step by step would take up to three times the size of a large file.
  if (struct stat status{}; ::fstat(file.get(), &status) == 0)
    content.reserve(std::min(static_cast<std::size_t>(status.st_size), limit));
  char block[16 * kKiB];
  for (;;) {
    const ssize_t size = ::read(file.get(), block, sizeof block);
    if (size == 0) return content;
    if (size < 0 && errno == EAGAIN) {
      pollfd readable{.fd = file.get(), .events = POLLIN};
      ::poll(&readable, 1, -1);
    } else if (size < 0 && errno != EINTR) {
      fail("read", path, errno);
    }
    if (size > 0) content.append(block, size);
    if (content.size() > limit) {
      throw UsageError(
          fmt::format("'{}' is larger than the limit of {}", printable(path), format_size(limit)));
    }
  }
}

std::string read_text_file(const std::string& path, std::size_t limit, std::string_view charset) {
  std::string text = read_file(path, limit);
  try {
    std::string converted;
    text = to_utf8(text, charset, converted);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("cannot read '{}': {}", printable(path), error.what()));
  }
  unify_line_ends(text);
  return text;
}

void check_writable(const std::string& path, bool (*is_ours)(std::string_view start)) {
  if (path == "-" || is_written_in_place(path)) return;
  const Replacement trial(path);
  std::error_code missing;
  if (std::filesystem::is_empty(path, missing) || missing) return;
  std::string start(64 * kKiB, '\0');
  start.resize(std::ifstream(path).read(start.data(), std::ssize(start)).gcount());
  if (!is_ours(start)) {
    throw UsageError(
        fmt::format("'{}' holds something other than an earlier output of this kind, and would be "
                    "lost; give the output another name, or remove the file",
                    printable(path)));
  }
}

void write_file(const std::string& path, std::string_view content) {
  if (path != "-" && !is_written_in_place(path)) return Replacement(path).commit(content);
  const Descriptor file(path == "-" ? ::dup(STDOUT_FILENO)
                                    : ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (const int error = file ? write_all(file.get(), content) : errno) fail("write", path, error);
  // Standard output is written after every file, so nothing is held up by waiting to hear of a failure.
  if (path != "-" && path != "/dev/stdout") return;
  if (const int error = await_delivery(file.get())) fail("write", path, error);
}

int write_all(int fd, std::string_view bytes) {
  return add_to_queue(fd, bytes) ? 0 : write_now(fd, bytes);
}

int write_now(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = fd, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace hello
