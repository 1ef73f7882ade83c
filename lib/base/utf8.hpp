#pragma once

#include <string_view>

namespace hello {

/// Overlong forms and surrogates are not UTF-8.
bool is_utf8(std::string_view text);

}  // namespace hello
