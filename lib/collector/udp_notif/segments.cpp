#include "collector/udp_notif/segments.hpp"

#include <algorithm>
#include <functional>

namespace hello::server::udp_notif {

std::uint64_t digest_of(const Datagram& segment) {
  return std::hash<std::string_view>()(segment.payload) ^ std::uint64_t{segment.format.media_type} << 1 ^
         (segment.is_last ? 1U : 0U);
}

Segments::Fit Segments::fit(const Datagram& segment, std::uint64_t digest) const {
  if (pieces_.empty()) return Fit::kNew;
  const std::size_t number = segment.segment_number;
  if (segment.format.media_type != format_.media_type) return Fit::kOfAnotherMessage;
  if (number >= places_.size()) return has_last_ ? Fit::kOfAnotherMessage : Fit::kNew;
  // A higher number has come, so this cannot be the last.
  if (places_[number] == 0) return segment.is_last ? Fit::kOfAnotherMessage : Fit::kNew;
  return pieces_[places_[number] - 1U].digest == digest ? Fit::kRepeat : Fit::kOfAnotherMessage;
}

void Segments::add(const Datagram& segment, std::uint64_t digest, std::size_t max_size) {
  const std::size_t number = segment.segment_number;
  format_.media_type = segment.format.media_type;
  if (segment.format.unknown_option) format_.unknown_option = segment.format.unknown_option;
  has_last_ = has_last_ || segment.is_last;
  is_in_order_ = is_in_order_ && number == pieces_.size();
  pieces_.push_back({digest, static_cast<std::uint32_t>(bytes_.size()),
                     static_cast<std::uint32_t>(segment.payload.size())});
  if (number >= places_.size()) places_.resize(number + 1);
  places_[number] = static_cast<std::uint16_t>(pieces_.size());

  is_too_large_ = is_too_large_ || bytes_.size() + segment.payload.size() > max_size;
  if (is_too_large_) return std::string().swap(bytes_);
  bytes_ += segment.payload;
}

bool Segments::is_complete_by_standard() const {
  // Those are the fields 0, 2, 4 and so on, and then one that is odd.
  if (has_last_ || places_.size() != 2 * pieces_.size()) return false;
  for (std::size_t field = 0; field + 2 < places_.size(); field += 2) {
    if (places_[field] == 0) return false;
  }
  return true;
}

void Segments::renumber_by_standard() {
  std::erase(places_, 0);
  pieces_[places_.back() - 1U].digest ^= 1U;
  has_last_ = true;
  is_in_order_ = std::ranges::is_sorted(places_);
}

std::size_t Segments::memory_size() const {
  return bytes_.capacity() + pieces_.capacity() * sizeof(Piece) + places_.capacity() * sizeof(std::uint16_t);
}

std::string_view Segments::join(std::string& scratch) const {
  if (is_in_order_) return bytes_;
  scratch.clear();
  scratch.reserve(bytes_.size());
  for (const std::uint16_t place : places_) {
    const Piece& piece = pieces_[place - 1U];
    scratch.append(bytes_, piece.offset, piece.size);
  }
  return scratch;
}

std::vector<std::uint64_t> Segments::digests_by_number() const {
  std::vector<std::uint64_t> digests;
  digests.reserve(places_.size());
  for (const std::uint16_t place : places_) digests.push_back(pieces_[place - 1U].digest);
  return digests;
}

void Segments::clear() {
  bytes_.clear();
  pieces_.clear();
  places_.clear();
  format_ = {};
  has_last_ = is_too_large_ = false;
  is_in_order_ = true;
}

}  // namespace hello::server::udp_notif
