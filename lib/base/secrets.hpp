#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hello {

/// Free text, such as a command, a URL or a body, with `***` in place of a URL's credentials and of any value
/// whose name suggests a secret: `--password x`, `token=x`, `"api_key": "x"`, `Cookie: x`.
std::string without_secrets(std::string_view text);

/// The value of a flag as it may be shown and saved.
std::string shown_value(std::string_view flag, std::string_view value);

/// Replaces each secret in `text` with `***`. An excerpt may hold only part of one, so any run of six of its
/// characters goes too. Secrets under three characters are left, since striking them out would give them
/// away.
void strike_out(std::string& text, const std::vector<std::string>& secrets);

}  // namespace hello
