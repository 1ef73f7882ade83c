#include "base/files_read.hpp"

#include <sys/stat.h>

#include <mutex>
#include <set>

namespace hello {
namespace {

struct FilesRead {
  std::mutex mutex;
  bool is_remembering = false;
  std::set<std::pair<dev_t, ino_t>> files;
};

FilesRead& files_read() {
  static FilesRead instance;
  return instance;
}

}  // namespace

void remember_files_read() {
  const std::scoped_lock lock(files_read().mutex);
  files_read().is_remembering = true;
}

void note_file_read(int descriptor) {
  struct stat status {};
  // The files of /proc, which a run reads again and again, have no size.
  if (::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return;
  const std::scoped_lock lock(files_read().mutex);
  if (files_read().is_remembering) files_read().files.emplace(status.st_dev, status.st_ino);
}

bool was_read(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return false;
  const std::scoped_lock lock(files_read().mutex);
  return files_read().files.contains({status.st_dev, status.st_ino});
}

}  // namespace hello
