#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hello {

/// Free text, such as a command, a URL or a body, with `***` in place of a URL's credentials and of any value
/// whose name suggests a secret: `--password x`, `token=x`, `"api_key": "x"`, `Cookie: x`.
std::string without_secrets(std::string_view text);

bool holds_secret(std::string_view text);

/// Adds to `secrets` the values in the query of `target` whose names suggest one.
void add_query_secrets(std::string_view target, std::vector<std::string>& secrets);

/// Adds the start of a body that seems to hold one, since which part it is is anyone's guess.
void add_body_secret(std::string_view body, std::vector<std::string>& secrets);

/// The value of a flag as it may be shown and saved.
std::string shown_value(std::string_view flag, std::string_view value);

/// Replaces each secret in `text` with `***`. An excerpt may hold only part of one, so any run of six of its
/// characters goes too. Secrets under three characters are left, since striking them out would give them
/// away.
void strike_out(std::string& text, const std::vector<std::string>& secrets);

}  // namespace hello
