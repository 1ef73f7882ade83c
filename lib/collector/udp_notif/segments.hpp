#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/udp_notif/datagram.hpp"

namespace hello::server::udp_notif {

/// A hash of all that tells a segment from another with its number.
std::uint64_t digest_of(const Datagram& segment);

/// The segments of one message that have arrived so far.
class Segments {
 public:
  enum class Fit : std::uint8_t { kNew, kRepeat, kOfAnotherMessage };

  Fit fit(const Datagram& segment, std::uint64_t digest) const;

  /// Takes a segment whose fit is kNew. Past `max_size` bytes in all, it keeps count but drops the bytes.
  void add(const Datagram& segment, std::uint64_t digest, std::size_t max_size);

  std::size_t count() const { return pieces_.size(); }
  bool is_complete() const { return has_last_ && pieces_.size() == places_.size(); }
  bool is_too_large() const { return is_too_large_; }
  /// Whether they came as 0, 1, 2 and so on.
  bool is_in_order() const { return is_in_order_; }
  /// The payload of segment 0, if no other has come.
  std::optional<std::string_view> only_first() const {
    return is_in_order_ && count() == 1 ? std::optional<std::string_view>(bytes_) : std::nullopt;
  }
  std::size_t size_of(std::size_t number) const { return pieces_[places_[number] - 1U].size; }
  /// For segments that were numbered by their whole field: whether, by the standard, they are a whole
  /// message.
  bool is_complete_by_standard() const;
  /// Numbers such segments by the standard.
  void renumber_by_standard();
  std::size_t highest_number() const { return places_.size() - 1; }
  const Format& format() const { return format_; }
  std::size_t memory_size() const;

  // Of a complete message.
  /// The result points into this or into `scratch`. The message must not be too large.
  std::string_view join(std::string& scratch) const;
  std::vector<std::uint64_t> digests_by_number() const;

  /// Keeps the memory, for another message.
  void clear();

 private:
  struct Piece {
    std::uint64_t digest;
    std::uint32_t offset;
    std::uint32_t size;
  };

  std::string bytes_;  ///< In order of arrival, as `pieces_` is.
  std::vector<Piece> pieces_;
  std::vector<std::uint16_t> places_;  ///< By segment number: 1 + the index in `pieces_`, or 0 if missing.
  Format format_;
  bool has_last_ = false;
  bool is_in_order_ = true;
  bool is_too_large_ = false;
};

}  // namespace hello::server::udp_notif
