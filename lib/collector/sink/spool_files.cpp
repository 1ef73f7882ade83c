#include "collector/sink/spool_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <glog/logging.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <tuple>
#include <utility>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "collector/sink/record_file.hpp"

namespace hello::sink {

SpoolFiles::SpoolFiles(std::string folder, const std::string& topic, std::uint64_t file_size)
    : folder_(std::move(folder)), file_size_(file_size) {
  namespace fs = std::filesystem;
  try {
    if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
    lock_ = claim_record_file(folder_ + "/topic");
    find_files();
  } catch (const fs::filesystem_error& error) {
    throw UsageError(fmt::format("cannot use the folder {}: {}", folder_, error.code().message()));
  } catch (const StartError&) {
    throw StartError(
        fmt::format("the spool {} is in use by another server; give each its own with --spool", folder_));
  }
  const std::string former(trim(read_file(folder_ + "/topic")));
  if (former == topic) return;
  if (size_ != 0) {
    throw UsageError(
        fmt::format("{} holds notifications for the topic \"{}\"; deliver those first, or use another folder",
                    folder_, printable(former, 300)));
  }
  if (::ftruncate(lock_.get(), 0) != 0 || write_all(lock_.get(), topic + '\n') != 0 ||
      ::fdatasync(lock_.get()) != 0)
    throw UsageError(fmt::format("cannot write in {}: {}", folder_, errno_text(errno)));
}

SpoolFiles::~SpoolFiles() {
  if (size_ == 0) ::unlink(path_of(sizes_.rbegin()->first).c_str());
}

std::string SpoolFiles::path_of(std::uint64_t number) const {
  return fmt::format("{}/{:010}.spool", folder_, number);
}

void SpoolFiles::find_files() {
  const std::string position_path = folder_ + "/position";
  position_ = Descriptor(::open(position_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!position_) throw UsageError(fmt::format("cannot open {}: {}", position_path, errno_text(errno)));
  std::uint64_t first = 0;
  std::istringstream(read_file(position_path)) >> first >> offset_;

  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    const auto number = to_unsigned(entry.path().stem().string());
    if (number && entry.path().filename() == std::filesystem::path(path_of(*number)).filename())
      sizes_[*number] = 0;
  }
  if (sizes_.empty()) sizes_[first + 1] = 0;
  output_ = open_record_file(path_of(sizes_.rbegin()->first));
  for (auto& [number, size] : sizes_) size_ += size = std::filesystem::file_size(path_of(number));
  // The position is not synced. If it is stale, records are only delivered again.
  if (sizes_.begin()->first != first || offset_ > sizes_.begin()->second) offset_ = 0;
  size_ -= offset_;
  tidy();
}

std::string SpoolFiles::append(std::string_view lines) {
  std::unique_lock lock(mutex_);
  auto [number, size] = std::pair<std::uint64_t, std::uint64_t>(*sizes_.rbegin());
  lock.unlock();
  if (size >= file_size_ || ::access(path_of(number).c_str(), F_OK) != 0) {
    try {
      output_ = open_record_file(path_of(++number));
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  }
  std::string problem = output_->append(lines);
  const std::size_t written = problem.empty() ? lines.size() : 0;
  lock.lock();
  sizes_[number] += written;
  size_ += written;
  return problem;
}

std::string SpoolFiles::peek(std::size_t size) {
  std::unique_lock lock(mutex_);
  if (offset_ == sizes_.begin()->second && sizes_.size() > 1) tidy();
  const std::string path = path_of(sizes_.begin()->first);
  const std::uint64_t left = sizes_.begin()->second - offset_;
  lock.unlock();
  if (left == 0) return {};

  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno != ENOENT) throw UsageError(fmt::format("cannot open {}: {}", path, errno_text(errno)));
  for (std::string lines; file && lines.size() < left; size *= 2) {
    lines.resize(std::min<std::uint64_t>(size, left));
    const ssize_t count = ::pread(file.get(), lines.data(), lines.size(), static_cast<off_t>(offset_));
    if (count < 0) throw UsageError(fmt::format("cannot read {}: {}", path, errno_text(errno)));
    const std::size_t end = std::string_view(lines.data(), static_cast<std::size_t>(count)).rfind('\n');
    if (end == std::string_view::npos) continue;
    lines.resize(end + 1);
    return lines;
  }
  LOG(ERROR) << path << " has been deleted or cut short, so " << format_size(left)
             << " of notifications are lost.";
  consume(left);
  return {};
}

void SpoolFiles::consume(std::size_t size) {
  const std::lock_guard lock(mutex_);
  offset_ += size;
  size_ -= size;
  tidy();
}

void SpoolFiles::tidy() {
  for (; sizes_.size() > 1 && offset_ == sizes_.begin()->second; offset_ = 0) {
    ::unlink(path_of(sizes_.begin()->first).c_str());
    sizes_.erase(sizes_.begin());
  }
  const std::string position = fmt::format("{:20} {:20}\n", sizes_.begin()->first, offset_);
  std::ignore = ::pwrite(position_.get(), position.data(), position.size(), 0);
}

}  // namespace hello::sink
