#include "live/line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <clocale>
#include <cwchar>

#include "base/text.hpp"

namespace hello::live {
namespace {

constexpr std::size_t kLongestText = 4000;
constexpr std::string_view kEllipsis = "...";

/// Removes and returns the first character of valid UTF-8.
std::string_view take_character(std::string_view& text) {
  const auto length = std::max(1, std::countl_one(static_cast<unsigned char>(text.front())));
  const std::string_view character = text.substr(0, static_cast<std::size_t>(length));
  text.remove_prefix(character.size());
  return character;
}

/// The columns that a terminal gives a character: two for most of Chinese, and none for an accent.
std::size_t columns_of(std::string_view character) {
  if (character.size() == 1) return 1;
  auto code = static_cast<wchar_t>(character.front() & (0x7f >> character.size()));
  for (const char c : character.substr(1)) code = code << 6 | (c & 0x3f);
  // The program's own locale stays "C", where wcwidth knows only ASCII.
  static const auto kUtf8Locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto before = ::uselocale(kUtf8Locale);
  const int columns = ::wcwidth(code);
  ::uselocale(before);
  return columns < 0 ? 1 : static_cast<std::size_t>(columns);
}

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
  for (const Piece& piece : pieces_) {
    for (std::string_view rest = piece.text; !rest.empty();) columns += columns_of(take_character(rest));
  }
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
