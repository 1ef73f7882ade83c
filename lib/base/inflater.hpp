#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct z_stream_s;

namespace hello {

/// What one step of a decompressor did.
struct InflateProgress {
  std::size_t consumed = 0;
  std::size_t produced = 0;
  bool is_at_end = false;
  const char* error = nullptr;
};

/// One compression library's state.
class Decompressor {
 public:
  virtual ~Decompressor() = default;

  /// Expects the start of a compressed stream.
  virtual void reset() = 0;
  virtual InflateProgress step(std::string_view input, std::span<char> output) = 0;
};

/// Inflates data in gzip's or zlib's format, reusing its memory.
class Inflater final : public Decompressor {
 public:
  /// With `kOptional`, it also takes deflated data that has neither header.
  enum class Header : bool { kRequired, kOptional };

  Inflater() : Inflater(Header::kRequired) {}
  explicit Inflater(Header header);
  ~Inflater() override;

  void reset() override;
  InflateProgress step(std::string_view input, std::span<char> output) override;

  /// Replaces `out` by all the streams in `compressed`, and tells `on_allocate` each size that it grows to.
  /// Returns false as soon as it passes `limit`. Throws a UsageError for damaged data.
  bool inflate_all(std::string_view compressed, std::size_t limit, std::string& out,
                   const std::function<void(std::size_t)>& on_allocate = {});

 private:
  std::unique_ptr<z_stream_s> stream_;
  Header header_;
};

}  // namespace hello
