#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hello {

/// A body is searched for secrets up to this many bytes.
inline constexpr std::size_t kSearchedForSecrets = 65'536;

/// Whether a word of `name` is one that secrets are known by. Words end at punctuation, digits and capitals,
/// so `access_token`, `X-Api-Key` and `sessionId` name secrets, and `keyword` and `author` do not.
bool is_secret_name(std::string_view name);

struct Redacted {
  std::string text;                  ///< With `***` in place of each secret.
  std::vector<std::string> secrets;  ///< What each `***` stands for.
};

/// Takes the secrets out of the value of `flag`. A flag with no syntax of its own holds free text.
Redacted redact(std::string_view flag, std::string_view value);

/// Free text, such as a command, a URL or a body, with `***` in place of a URL's credentials and of any value
/// that has a secret's name: `--password x`, `token=x`, `"api_key": "x"`, `Cookie: x`.
std::string without_secrets(std::string_view text);

bool holds_secret(std::string_view text);

/// Adds to `secrets` the values in the query of `target` that have the name of one.
void add_query_secrets(std::string_view target, std::vector<std::string>& secrets);

/// Adds the whole start of a body that holds a secret, since a server may quote any part of it.
void add_body_secret(std::string_view body, std::vector<std::string>& secrets);

/// The value of a flag as it may be shown and saved.
std::string shown_value(std::string_view flag, std::string_view value);

/// Replaces each secret in `text` with `***`. An excerpt may hold only part of one, so any run of six of its
/// characters goes too. Secrets under three characters are left, since striking them out would give them
/// away.
void strike_out(std::string& text, const std::vector<std::string>& secrets);

}  // namespace hello
