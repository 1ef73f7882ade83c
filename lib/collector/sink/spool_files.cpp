#include "collector/sink/spool_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <glog/logging.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <tuple>
#include <utility>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "collector/sink/record_file.hpp"

namespace hello::sink {

namespace {

void log_loss(const std::string& path, std::uint64_t size) {
  LOG(ERROR) << path << " has been deleted or cut short, so " << format_size(size)
             << " of notifications are lost.";
}

}  // namespace

SpoolFiles::SpoolFiles(std::string folder, std::string topic, std::uint64_t file_size)
    : folder_(std::move(folder)), topic_(std::move(topic)), file_size_(file_size) {
  std::string former;
  try {
    former = claim_folder();
    find_files();
  } catch (const std::filesystem::filesystem_error& error) {
    throw UsageError(fmt::format("cannot use the folder {}: {}", folder_, error.code().message()));
  } catch (const StartError&) {
    throw StartError(
        fmt::format("the spool {} is in use by another server; give each its own with --spool", folder_));
  }
  if (former == topic_) return;
  if (size_ != 0) {
    throw UsageError(
        fmt::format("{} holds notifications for the topic \"{}\"; deliver those first, or use another folder",
                    folder_, printable(former, 300)));
  }
  write_topic();
}

std::string SpoolFiles::claim_folder() {
  namespace fs = std::filesystem;
  if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
  Descriptor claim = claim_record_file(folder_ + "/topic");
  const std::string path = folder_ + "/position";
  Descriptor position(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!position) throw UsageError(fmt::format("cannot open {}: {}", path, errno_text(errno)));
  std::string former(trim(read_file(folder_ + "/topic")));
  const std::lock_guard lock(mutex_);
  lock_ = std::move(claim);
  position_ = std::move(position);
  return former;
}

void SpoolFiles::write_topic() {
  if (::ftruncate(lock_.get(), 0) != 0 || write_all(lock_.get(), topic_ + '\n') != 0 ||
      ::fdatasync(lock_.get()) != 0)
    throw UsageError(fmt::format("cannot write in {}: {}", folder_, errno_text(errno)));
}

bool SpoolFiles::holds_folder() const {
  struct stat held{};
  struct stat named{};
  return ::fstat(lock_.get(), &held) == 0 && ::stat((folder_ + "/topic").c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino && held.st_size != 0;
}

void SpoolFiles::reclaim_folder() {
  lock_ = {};
  const std::string former = claim_folder();
  if (!former.empty() && former != topic_) {
    lock_ = {};
    throw UsageError("its folder has been taken for another topic");
  }
  write_topic();
  LOG(WARNING) << "The spool " << folder_ << " had been deleted, and has been made again.";
}

SpoolFiles::~SpoolFiles() {
  if (size_ == 0) ::unlink(path_of(sizes_.rbegin()->first).c_str());
}

std::string SpoolFiles::path_of(std::uint64_t number) const {
  return fmt::format("{}/{:010}.spool", folder_, number);
}

void SpoolFiles::find_files() {
  std::uint64_t first = 0;
  std::istringstream(read_file(folder_ + "/position")) >> first >> offset_;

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
      if (!holds_folder()) reclaim_folder();
      // Another server may have left files while the folder was not ours.
      do ++number;
      while (::access(path_of(number).c_str(), F_OK) == 0 &&
             std::filesystem::file_size(path_of(number)) != 0);
      output_ = open_record_file(path_of(number));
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
  log_loss(path, left);
  consume(left);
  return {};
}

void SpoolFiles::consume(std::size_t size) {
  const std::lock_guard lock(mutex_);
  offset_ += size;
  size_ -= size;
  tidy();
}

void SpoolFiles::forget_deleted() {
  const std::lock_guard lock(mutex_);
  while (sizes_.size() > 2) {
    const auto second = std::next(sizes_.begin());
    if (::access(path_of(second->first).c_str(), F_OK) == 0 || errno != ENOENT) return;
    log_loss(path_of(second->first), second->second);
    size_ -= second->second;
    sizes_.erase(second);
  }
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
