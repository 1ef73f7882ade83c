#pragma once

#include <string>
#include <string_view>

namespace hello::study {

/// Free text, such as a command, a URL or a body, with `***` in place of a URL's credentials and of any value
/// whose name suggests a secret: `--password x`, `token=x`, `"api_key": "x"`, `Cookie: x`.
std::string without_secrets(std::string_view text);

/// The value of a flag as it may be shown and saved.
std::string shown_value(std::string_view flag, std::string_view value);

}  // namespace hello::study
