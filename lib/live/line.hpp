#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hello::live {

/// What a terminal can show.
struct Screen {
  std::size_t columns = 80;
  std::size_t rows = 24;
  bool has_colour = false;
  bool has_unicode = false;
};

enum class Style { kPlain, kStrong, kFaint, kRate, kMedian, kTail, kFailure };

/// One row of the live view. Its text may come from anywhere: only a `Style` can put an escape sequence in
/// it.
class Line {
 public:
  Line() = default;
  explicit Line(std::string_view text, Style style = Style::kPlain) { add(text, style); }

  Line& add(std::string_view text, Style style = Style::kPlain);
  Line& add(const Line& more);

  /// Makes it exactly so many columns wide, with spaces at its end or by cutting it short with `...`.
  Line& fit(std::size_t columns);

  std::size_t width() const;

  /// No wider than the screen, and without spaces at its end.
  std::string render(const Screen& screen) const;

 private:
  struct Piece {
    std::string text;
    Style style;
  };

  std::vector<Piece> pieces_;
};

}  // namespace hello::live
