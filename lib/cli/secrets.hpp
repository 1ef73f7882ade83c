#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// What counts as a secret, for reports, `config`, `try` and `import` alike.

namespace hello {

/// A body is searched for secrets up to this many bytes.
inline constexpr std::size_t kSearchedForSecrets = 65'536;

/// Whether a word of `name` is one that secrets are known by. Words end at punctuation, digits and capitals,
/// so `access_token`, `X-Api-Key` and `sessionId` name secrets, and `keyword` and `author` do not.
bool is_secret_name(std::string_view name);

/// For a field of a body or a table, where `key` and `code` mostly name data, and count only if their value
/// looks random. A name such as `token_type` only describes a secret. A JWT is one under any name.
bool is_secret_field(std::string_view name, std::string_view value);

/// For a header, a flag or a parameter of a query, where `key` is a secret whatever its value.
bool is_secret_parameter(std::string_view name, std::string_view value);

/// How much of a text a search takes for secret.
enum class Reach {
  kValues,  ///< Whole values, and never the syntax around them.
  /// All that follows any `is_secret_name`, up to the next quote or separator. Stored results hold digests of
  /// what this leaves, so its rules are part of their format.
  kDigest,
};

/// The parts of `text` that are secrets, in order: a URL's credentials, a JWT, and the values in
/// `--password x`, `token=x`, `"api_key": "x"`, `Cookie: x`, `<secret>x</secret>` and a form's hidden field.
/// `starts_at_host` is for a URL without a scheme.
std::vector<std::string_view> secrets_in(std::string_view text, Reach reach = Reach::kValues,
                                         bool starts_at_host = false);

struct Redacted {
  std::string text;                  ///< With `***` in place of each secret.
  std::vector<std::string> secrets;  ///< What each `***` stands for.
};

/// Takes the secrets out of the value of `flag`. A flag with no syntax of its own holds free text.
Redacted redact(std::string_view flag, std::string_view value, Reach reach = Reach::kValues);

/// Free text, such as a command, a URL or a body, with `***` in place of each secret.
std::string without_secrets(std::string_view text);

bool holds_secret(std::string_view text);

// These add the secrets that a request sends, so that they can be struck out where a server quotes them.
void add_query_secrets(std::string_view target, std::vector<std::string>& secrets);
void add_body_secret(std::string_view body, std::vector<std::string>& secrets);
void add_header_secrets(const auto& headers, std::vector<std::string>& secrets) {
  for (const auto [name, value] : headers) {
    const std::string line = std::string(name).append(": ").append(value);
    for (std::string& secret : redact("header", line).secrets) secrets.push_back(std::move(secret));
  }
}

/// The value of a flag as it may be shown and saved.
std::string shown_value(std::string_view flag, std::string_view value);

/// Replaces each of `secrets` in `text` with `***`, also where it is escaped, or cut short by the edge of an
/// excerpt. Of a header's value, the token and each cookie count alone too. Secrets under three characters
/// are left, since striking them out would give them away.
void strike_out(std::string& text, const std::vector<std::string>& secrets);

// The clues that the search for secrets shares with the rules for names.

/// Whether any value could be a secret because it has this name.
bool may_name_secret(std::string_view name);

/// Whether a program seems to have drawn it, as it does a token. Names, words and paths do not pass.
bool looks_random(std::string_view value);

/// The first JSON web token in `text`, even if its end is cut off, or else empty.
std::string_view web_token_in(std::string_view text);

}  // namespace hello
