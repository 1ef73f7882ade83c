#include "live/line.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace hello::live {
namespace {

constexpr std::size_t kLongestText = 4000;
constexpr std::string_view kEllipsis = "...";

/// Where the terminal is not set up for UTF-8, some of its bytes are control characters.
std::string as_ascii(std::string_view text) {
  std::string ascii;
  while (!text.empty()) {
    const std::string_view character = take_character(text);
    ascii.append(columns_of(character), character.size() == 1 ? character.front() : '?');
  }
  return ascii;
}

}  // namespace

Line& Line::add(std::string_view text, Style style) {
  if (text.empty()) return *this;
  if (pieces_.empty() || pieces_.back().style != style) pieces_.push_back({"", style});
  pieces_.back().text += printable(text, kLongestText);
  return *this;
}

Line& Line::add(const Line& more) {
  pieces_.insert(pieces_.end(), more.pieces_.begin(), more.pieces_.end());
  return *this;
}

std::size_t Line::width() const {
  std::size_t columns = 0;
  for (const Piece& piece : pieces_) columns += columns_of(piece.text);
  return columns;
}

Line& Line::fit(std::size_t columns) {
  if (width() > columns) {
    const std::string_view ellipsis = kEllipsis.substr(0, columns);
    std::size_t taken = ellipsis.size();
    for (Piece& piece : pieces_) {
      std::size_t kept = 0;
      for (std::string_view rest = piece.text; !rest.empty() && taken <= columns;) {
        const std::string_view character = take_character(rest);
        taken += columns_of(character);
        if (taken <= columns) kept += character.size();
      }
      piece.text.resize(kept);
    }
    add(ellipsis);
  }
  return add(std::string(columns - width(), ' '));
}

std::string Line::render(const Screen& screen) const {
  // By Style. These are the terminal's own colours, which suit its background.
  constexpr std::string_view kCodes[] = {"", "1", "2", "32", "36", "35", "31"};
  Line shown = *this;
  while (!shown.pieces_.empty()) {
    std::string& last = shown.pieces_.back().text;
    last.erase(last.find_last_not_of(' ') + 1);
    if (!last.empty()) break;
    shown.pieces_.pop_back();
  }
  if (shown.width() > screen.columns) shown.fit(screen.columns);
  std::string out;
  for (const Piece& piece : shown.pieces_) {
    const std::string text = screen.has_unicode ? piece.text : as_ascii(piece.text);
    out += screen.has_colour && piece.style != Style::kPlain
               ? fmt::format("\x1b[{}m{}\x1b[m", kCodes[static_cast<std::size_t>(piece.style)], text)
               : text;
  }
  return out;
}

}  // namespace hello::live
