#include "study/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"

namespace hello::study {
namespace {

/// The digest of a folder covers every file under it. A pipe or a device counts as empty.
std::string digest_of_file(const std::filesystem::path& path) {
  Sha256 hash;
  if (path.native().starts_with(kVariablePrefix)) {
    const char* value = std::getenv(path.c_str() + kVariablePrefix.size());
    hash.update(value != nullptr ? value : "");
  } else if (std::error_code ignored; is_directory(path, ignored)) {
    const std::set<std::filesystem::path> entries(
        std::filesystem::recursive_directory_iterator(path, ignored), {});
    for (const auto& entry : entries) {
      if (is_regular_file(entry, ignored)) hash.update(entry.string() + digest_of_file(entry));
    }
  } else if (is_regular_file(path, ignored)) {
    std::ifstream file(path);
    for (std::string block(64 * kKiB, '\0'); file.read(block.data(), std::ssize(block)).gcount() > 0;)
      hash.update({block.data(), static_cast<std::size_t>(file.gcount())});
  }
  const Sha256::Hex hex = hash.finish();
  return {hex.data(), hex.size()};
}

bool was_written_after(const std::string& path, WallTime time) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec) >
             time.time_since_epoch();
}

}  // namespace

Inputs Inputs::unchanged_since(const std::string& record) {
  Inputs inputs;
  std::ifstream file(record);
  for (std::string digest, path; std::getline(file, digest, ' ') && std::getline(file, path, '\0');) {
    if (digest != digest_of_file(path))
      throw UsageError(fmt::format("'{}' has changed since its runs read it",
                                   printable(std::string_view(path).substr(
                                       path.starts_with(kVariablePrefix) ? kVariablePrefix.size() - 1 : 0))));
    inputs.digests_[path] = digest;
  }
  if (inputs.digests_.empty()) throw UsageError("it has no record of what its runs read");
  return inputs;
}

void Inputs::add(const std::string& path, WallTime since) {
  if (was_written_after(path, since)) {
    digests_[path] = "changed";
  } else if (!digests_.contains(path)) {
    digests_[path] = digest_of_file(path);
  }
}

void Inputs::save(const std::string& record) const {
  std::string text;
  for (const auto& [path, digest] : digests_) text += fmt::format("{} {}{}", digest, path, '\0');
  // The file that replaces this one takes over its permissions.
  const Descriptor created(::open(record.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  write_file(record, text);
}

}  // namespace hello::study
