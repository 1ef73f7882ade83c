#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "http/h1/parser.hpp"

namespace hello::http {

/// The last header that a thread parsed, and what the parser made of it. Under load most headers equal the
/// one before, and comparing the bytes takes a tenth of the time that parsing them does.
class LastHeader {
 public:
  /// The parser is about to read a header from the start of `input`, and notes its parts as it goes.
  void begin(std::string_view input) {
    input_ = input.substr(0, bytes_.size());
    size_ = count_ = 0;
    fits_ = true;
  }
  void note_status(int status) {
    if (fits_) status_ = status;
  }
  /// A field's name and value, or a request's method and target.
  void note_pair(std::string_view first, std::string_view second) {
    fits_ = fits_ && count_ < pairs_.size() && is_in_input(first) && is_in_input(second);
    if (fits_) pairs_[count_++] = {place_of(first), place_of(second)};
  }
  /// The first `size` bytes were the whole header, and its body has a declared length or none.
  void keep(std::size_t size, const Http1Parser::Framing& framing) {
    if (!fits_ || size > input_.size()) return;
    size_ = input_.copy(bytes_.data(), size);
    framing_ = framing;
  }
  /// What the parser reads next is not a header from its start.
  void look_away() { fits_ = false; }

  bool starts(std::string_view input) const { return size_ > 0 && input.starts_with({bytes_.data(), size_}); }
  std::size_t size() const { return size_; }
  const Http1Parser::Framing& framing() const { return framing_; }

  /// Tells `handler` the first line and the fields of an `input` that this header starts.
  void repeat(Http1Parser::Reads reads, std::string_view input, Http1Parser::Handler& handler) const {
    const auto text = [&](Place place) { return std::string_view(input.data() + place.start, place.size); };
    std::span pairs(pairs_.data(), count_);
    if (reads == Http1Parser::Reads::kRequests) {
      handler.on_request_line(text(pairs[0][0]), text(pairs[0][1]));
      pairs = pairs.subspan(1);
    } else {
      handler.on_status_line(status_);
    }
    for (const auto& [name, value] : pairs) handler.on_field(text(name), text(value));
  }

 private:
  struct Place {
    std::uint16_t start = 0;
    std::uint16_t size = 0;
  };

  bool is_in_input(std::string_view part) const {
    const std::less_equal<> not_after;
    return not_after(input_.data(), part.data()) &&
           not_after(part.data() + part.size(), input_.data() + input_.size());
  }
  Place place_of(std::string_view part) const {
    return {static_cast<std::uint16_t>(part.data() - input_.data()), static_cast<std::uint16_t>(part.size())};
  }

  std::size_t size_ = 0;  ///< 0 if none is kept.
  std::size_t count_ = 0;
  int status_ = 0;
  bool fits_ = false;
  Http1Parser::Framing framing_;
  std::string_view input_;
  std::array<std::array<Place, 2>, 32> pairs_{};
  std::array<char, 1024> bytes_{};
};

}  // namespace hello::http
