#include "workloads/replay/scratch_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace hello::load::replay {
namespace {

std::string scratch_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

[[noreturn]] void refuse_scratch(int error) {
  throw UsageError(fmt::format("cannot keep the log's requests in {}: {}; TMPDIR chooses the folder",
                               printable(scratch_folder()), errno_text(error)));
}

}  // namespace

ScratchFile::ScratchFile() {
  std::string name = scratch_folder() + "/replay.XXXXXX";
  file_ = Descriptor(::mkostemp(name.data(), O_CLOEXEC));
  if (!file_ || ::unlink(name.c_str()) != 0) refuse_scratch(errno);
}

void ScratchFile::append(std::span<const std::byte> bytes) {
  unwritten_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  size_ += bytes.size();
  if (unwritten_.size() >= 64 * kKiB) flush();
}

void ScratchFile::flush() {
  if (const int error = write_now(file_.get(), unwritten_)) refuse_scratch(error);
  unwritten_.clear();
}

void ScratchFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  const ssize_t size = ::pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (size != static_cast<ssize_t>(bytes.size())) refuse_scratch(size < 0 ? errno : EIO);
}

}  // namespace hello::load::replay
