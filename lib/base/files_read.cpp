#include "base/files.hpp"

#include <fcntl.h>

#include <mutex>
#include <set>

#include "base/descriptor.hpp"

namespace hello {
namespace {

struct FilesRead {
  Descriptor log;
  std::mutex mutex;
  std::set<std::string> paths;
};

FilesRead& files_read() {
  static FilesRead instance;
  return instance;
}

}  // namespace

void log_files_read(const std::string& log) {
  files_read().log = Descriptor(::open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
}

bool logs_files_read() {
  return static_cast<bool>(files_read().log);
}

void note_file_read(const std::string& path) {
  if (!logs_files_read() || path.starts_with("/proc/") || path.starts_with("/sys/")) return;
  const std::scoped_lock lock(files_read().mutex);
  if (files_read().paths.insert(path).second) write_all(files_read().log.get(), path + '\0');
}

}  // namespace hello
