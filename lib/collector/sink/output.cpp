#include "collector/sink/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <glog/logging.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <optional>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "collector/sink/record_file.hpp"

namespace hello::sink {
namespace {

struct stat status_of(int fd) {
  struct stat status{};
  ::fstat(fd, &status);
  return status;
}

class DescriptorOutput final : public Output {
 public:
  /// `path` is empty for standard output.
  DescriptorOutput(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  std::string append(std::string_view lines) override {
    // Nobody could read what went into a deleted file.
    if (!path_.empty() && status_of(file_.get()).st_nlink == 0) {
      if (std::string failure = try_switch_file(); !failure.empty()) return failure;
    }
    if (const int error = undo_failed_append()) return problem("repair", error);

    const struct stat before = status_of(file_.get());
    const bool is_file = S_ISREG(before.st_mode);
    int error = write_all(file_.get(), lines);
    if (error == 0 && is_file && !path_.empty() && ::fdatasync(file_.get()) != 0) error = errno;
    if (error == 0) return {};
    if (is_file) good_size_ = before.st_size;
    undo_failed_append();
    return problem("write", error);
  }

  bool has_recovered(std::size_t size) override {
    const struct stat status = status_of(file_.get());
    struct statvfs disk{};
    rlimit limit{};
    return S_ISREG(status.st_mode) && undo_failed_append() == 0 && ::fstatvfs(file_.get(), &disk) == 0 &&
           disk.f_bavail * disk.f_frsize >= size && ::getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           status.st_size + size <= limit.rlim_cur && ::fdatasync(file_.get()) == 0 &&
           (status.st_nlink != 0 || try_switch_file().empty());
  }

  void reopen() override {
    if (path_.empty()) return;
    const std::string failure = try_switch_file();
    LOG_IF(ERROR, !failure.empty()) << "Still writing to the file that was open: " << failure;
  }

 private:
  std::string problem(std::string_view action, int error) const {
    return fmt::format("cannot {} {}: {}", action, path_.empty() ? "standard output" : "the file",
                       errno_text(error));
  }

  /// Cuts off what a failed append left. Returns 0 or an errno.
  int undo_failed_append() {
    if (!good_size_) return 0;
    if (status_of(file_.get()).st_size > *good_size_ && ::ftruncate(file_.get(), *good_size_) != 0)
      return errno;
    ::lseek(file_.get(), 0, SEEK_END);
    good_size_.reset();
    return 0;
  }

  void switch_file() {
    undo_failed_append();
    // If the name still leads to the open file, keep that: our own lock would make a second open fail.
    const struct stat open = status_of(file_.get());
    struct stat named{};
    if (::stat(path_.c_str(), &named) == 0 && named.st_dev == open.st_dev && named.st_ino == open.st_ino)
      return;
    file_ = claim_record_file(path_);
    good_size_.reset();
  }

  std::string try_switch_file() {
    try {
      switch_file();
      return {};
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  }

  Descriptor file_;
  std::string path_;
  std::optional<off_t> good_size_;  ///< Set while the file may end in part of a failed append.
};

}  // namespace

std::unique_ptr<Output> standard_output() {
  Descriptor copy(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!copy) throw UsageError("cannot use standard output: " + errno_text(errno));
  return std::make_unique<DescriptorOutput>(std::move(copy), "");
}

std::unique_ptr<Output> open_record_file(const std::string& path) {
  return std::make_unique<DescriptorOutput>(claim_record_file(path), path);
}

}  // namespace hello::sink
