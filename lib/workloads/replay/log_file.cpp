#include "workloads/replay/log_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <new>
#include <system_error>
#include <utility>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/units.hpp"

namespace hello::load::replay {
namespace {

constexpr std::size_t kLongestLogLine = 256 * kKiB;
constexpr std::size_t kLogBlockSize = 64 * kKiB;
constexpr const char* kDamagedGzip = "its gzip data is damaged or cut short";

class LineSplitter {
 public:
  explicit LineSplitter(const std::function<void(std::string_view)>& visit) : visit_(visit) {
    if (inflateInit2(&gzip_, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  LineSplitter(const LineSplitter&) = delete;
  LineSplitter& operator=(const LineSplitter&) = delete;
  ~LineSplitter() { inflateEnd(&gzip_); }

  /// Takes at least one of `bytes`, of which there are two or more unless the file ends.
  void take(std::string_view& bytes) {
    if (is_in_gzip_) return inflate_some(bytes);
    if (may_begin_gzip_ && bytes.starts_with("\x1f\x8b")) {
      is_in_gzip_ = true;
      inflateReset(&gzip_);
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
    gzip_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    gzip_.avail_in = static_cast<uInt>(bytes.size());
    do {
      gzip_.next_out = reinterpret_cast<Bytef*>(inflated_.data());
      gzip_.avail_out = static_cast<uInt>(inflated_.size());
      const int status = inflate(&gzip_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) throw UsageError(kDamagedGzip);
      add_text({inflated_.data(), inflated_.size() - gzip_.avail_out});
      is_in_gzip_ = status != Z_STREAM_END;
    } while (is_in_gzip_ && gzip_.avail_out == 0);
    bytes.remove_prefix(bytes.size() - gzip_.avail_in);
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
  z_stream gzip_{};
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
  if (!file) throw UsageError(std::generic_category().message(errno));
  LineSplitter lines(visit);
  std::string block(kLogBlockSize, '\0');
  std::string_view rest;
  for (bool is_last = false; !is_last;) {
    const std::size_t kept = rest.copy(block.data(), rest.size());
    rest = {block.data(), kept + std::fread(block.data() + kept, 1, block.size() - kept, file.get())};
    if (std::ferror(file.get()) != 0) throw UsageError(std::generic_category().message(errno));
    is_last = rest.size() < block.size();
    while (rest.size() > (is_last ? 0 : 1)) lines.take(rest);
  }
  lines.finish();
}

}  // namespace hello::load::replay
