#include "workloads/replay/log_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/inflater.hpp"
#include "base/units.hpp"

namespace hello::load::replay {
namespace {

constexpr std::size_t kLongestLogLine = 256 * kKiB;
constexpr std::size_t kLogBlockSize = 64 * kKiB;
constexpr const char* kDamagedGzip = "its gzip data is damaged or cut short";

class LineSplitter {
 public:
  explicit LineSplitter(const std::function<void(std::string_view)>& visit) : visit_(visit) {}

  /// Takes at least one of `bytes`, of which there are two or more unless the file ends.
  void take(std::string_view& bytes) {
    if (is_in_gzip_) return inflate_some(bytes);
    if (may_begin_gzip_ && bytes.starts_with("\x1f\x8b")) {
      is_in_gzip_ = true;
      gzip_.reset();
      return inflate_some(bytes);
    }
    // gzip data may be padded with zeros.
    if (may_begin_gzip_ && bytes.front() == '\0') return bytes.remove_prefix(1);
    const std::size_t size = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
    may_begin_gzip_ = bytes[size - 1] == '\n';
    add_text(bytes.substr(0, size));
    bytes.remove_prefix(size);
  }

  void finish() {
    if (is_in_gzip_) throw UsageError(kDamagedGzip);
    visit_(line_);
  }

 private:
  void inflate_some(std::string_view& bytes) {
    InflateProgress step;
    do {
      step = gzip_.step(bytes, inflated_);
      if (step.error != nullptr) throw UsageError(kDamagedGzip);
      bytes.remove_prefix(step.consumed);
      add_text({inflated_.data(), step.produced});
      is_in_gzip_ = !step.is_at_end;
    } while (is_in_gzip_ && step.produced == inflated_.size());
  }

  void add_text(std::string_view text) {
    while (!text.empty()) {
      if (std::exchange(follows_return_, false) && text.front() == '\n') text.remove_prefix(1);
      const std::string_view piece(text.begin(),
                                   std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
      line_ += piece.substr(0, kLongestLogLine - line_.size());
      if (piece.size() == text.size()) break;
      follows_return_ = text[piece.size()] == '\r';
      text.remove_prefix(piece.size() + 1);
      visit_(line_);
      line_.clear();
    }
  }

  const std::function<void(std::string_view)>& visit_;
  Inflater gzip_;
  std::string inflated_ = std::string(kLogBlockSize, '\0');
  std::string line_;
  bool is_in_gzip_ = false;
  bool may_begin_gzip_ = true;
  bool follows_return_ = false;
};

}  // namespace

void for_each_line(const std::string& path, const std::function<void(std::string_view)>& visit) {
  note_file_read(path);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw UsageError(errno_text(errno));
  LineSplitter lines(visit);
  std::string block(kLogBlockSize, '\0');
  std::string_view rest;
  for (bool is_last = false; !is_last;) {
    const std::size_t kept = rest.copy(block.data(), rest.size());
    rest = {block.data(), kept + std::fread(block.data() + kept, 1, block.size() - kept, file.get())};
    if (std::ferror(file.get()) != 0) throw UsageError(errno_text(errno));
    is_last = rest.size() < block.size();
    while (rest.size() > (is_last ? 0 : 1)) lines.take(rest);
  }
  lines.finish();
}

}  // namespace hello::load::replay
