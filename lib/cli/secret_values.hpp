#pragma once

#include <string_view>

// The clues that the search for secrets shares with the rules for names.

namespace hello {

/// Whether any value could be a secret because it has this name.
bool may_name_secret(std::string_view name);

/// Whether a program seems to have drawn it, as it does a token. Names, words and paths do not pass.
bool looks_random(std::string_view value);

/// The first JSON web token in `text`, even if its end is cut off, or else empty.
std::string_view web_token_in(std::string_view text);

}  // namespace hello
