#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

// Finds a value in a text however it is escaped, and writes the patterns that capture what stands there.

namespace hello::load::import {

constexpr bool is_letter_or_digit(char c) {
  return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
}

/// The size of the escape that `text` begins with, such as `%2F`, `&amp;` or `\u002f`, or 0.
std::size_t escape_size(std::string_view text);

/// Visits the runs of letters and digits outside escapes. Every way of escaping leaves those as they are.
void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit);
std::string_view longest_word(std::string_view text);

/// The first parts of `text` that have the letters and digits of `value`, with one character or escape for
/// each of its others. None is a piece of a longer word.
std::vector<std::string_view> spellings_of(std::string_view value, std::string_view text);

/// A pattern whose first match in `text` has `part`, a part of it, as its group. `landmark` is empty, or a
/// part of the same HTML tag that tells it from others.
std::optional<std::string> pattern_for(std::string_view text, std::string_view part,
                                       std::string_view landmark);

}  // namespace hello::load::import
