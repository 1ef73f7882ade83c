#pragma once

#include <string_view>

// How much room text takes in a terminal. It must be valid UTF-8 without control characters, as from
// `printable`.

namespace hello {

/// Removes and returns the first character.
std::string_view take_character(std::string_view& text);

/// The columns that a terminal gives the text: two for most Chinese characters, and none for an accent.
std::size_t columns_of(std::string_view text);

}  // namespace hello
