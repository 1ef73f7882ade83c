// Which names and values say that they are a secret's.

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cli/secrets.hpp"

namespace hello {
namespace {

/// These count even at the end of a longer word, as in PGPASSWORD, PHPSESSID and csrfmiddlewaretoken.
constexpr std::string_view kEndings[] = {
    "apikey",     "authentication", "authorisation", "authorization", "cookie",    "cookies",
    "credential", "credentials",    "jwt",           "nonce",         "oauth",     "passcode",
    "passphrase", "passwd",         "password",      "passwords",     "pwd",       "secret",
    "secrets",    "sessid",         "session",       "sessionid",     "signature", "token"};

/// These end ordinary words too, such as monkey and bypass. They count alone, or directly after a prefix
/// below.
constexpr std::string_view kWords[] = {"auth",  "authcode", "authn", "authz", "csrf", "xsrf", "key",
                                       "keyid", "keys",     "pass",  "psw",   "pswd", "pw",   "sig"};
constexpr std::string_view kPrefixes[] = {
    "",        "access", "account", "admin",  "api",   "app",          "auth",   "basic",
    "client",  "db",     "license", "master", "pass",  "private",      "secret", "sess",
    "session", "shared", "signing", "ssh",    "store", "subscription", "user",   "x"};

/// These count only as the last word: `card_cvv` and `connect.sid`, but not `pin_count`.
constexpr std::string_view kLastWords[] = {"cvc", "cvv", "otp", "pin", "sid", "totp"};

/// Ordinary data has these names too.
constexpr std::string_view kDoubtfulWords[] = {"key", "keyid", "keys"};
constexpr std::string_view kRarelySecret[] = {"assertion", "code", "ticket", "verifier"};

/// A name that ends in one of these says something about a secret.
constexpr std::string_view kDescriptions[] = {"count", "expires", "expiry", "method", "type", "uri", "url"};

bool is_secret_word(std::string_view word) {
  const auto ends_it = [&](std::string_view ending) { return word.ends_with(ending); };
  return word.starts_with("csrf") || word.starts_with("xsrf") || std::ranges::any_of(kEndings, ends_it) ||
         std::ranges::any_of(kWords, [&](std::string_view known) {
           return ends_it(known) && is_among(kPrefixes, word.substr(0, word.size() - known.size()));
         });
}

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

bool is_base64url(char c) {
  return is_upper(c) || is_lower(c) || is_digit(c) || c == '-' || c == '_';
}

/// What a name says of its value.
struct Clues {
  bool is_sure = false;
  bool is_doubtful = false;
  bool is_rarely_secret = false;
  bool only_describes = false;
};

Clues clues_in(std::string_view name) {
  const std::string whole = to_lower(name);
  if (whole.ends_with("file")) return {};
  Clues clues;
  std::string word;
  std::string last;
  const auto end_word = [&] {
    if (word.empty()) return;
    // `api_key` is as sure as `apikey`, and `sort_key` is not.
    const bool is_doubtful = is_among(kDoubtfulWords, word) && (last.empty() || !is_among(kPrefixes, last));
    (is_doubtful ? clues.is_doubtful : clues.is_sure) |= is_secret_word(word);
    last = std::exchange(word, "");
  };
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    const bool is_letter = is_lower(c) || is_upper(c);
    // A capital starts a word in apiKey, and so does the K in APIKey.
    const bool starts_word =
        is_upper(c) && at > 0 && (is_lower(name[at - 1]) || (at + 1 < name.size() && is_lower(name[at + 1])));
    if (!is_letter || starts_word) end_word();
    if (is_letter) word += to_lower(c);
  }
  end_word();
  // The whole name counts too, since capitals split PassWord and PHPSessID in the wrong places.
  clues.is_sure |= is_among(kLastWords, last) || (!clues.is_doubtful && is_secret_word(whole));
  clues.is_rarely_secret = is_among(kRarelySecret, last);
  clues.only_describes = is_among(kDescriptions, last);
  return clues;
}

bool is_secret_value(std::string_view name, std::string_view value, bool is_parameter) {
  if (value.empty() || value == "true" || value == "false" || value == "null") return false;
  if (web_token_in(value) == value) return true;
  const Clues clues = clues_in(name);
  if (clues.only_describes) return false;
  if (clues.is_sure || (clues.is_doubtful && is_parameter)) return true;
  // OAuth's one-time code need not have a digit.
  if (clues.is_rarely_secret && is_parameter)
    return value.size() >= 16 && value.find(' ') == std::string_view::npos;
  return (clues.is_doubtful || clues.is_rarely_secret) && looks_random(value);
}

}  // namespace

bool is_secret_name(std::string_view name) {
  const Clues clues = clues_in(name);
  return clues.is_sure || clues.is_doubtful;
}

bool may_name_secret(std::string_view name) {
  const Clues clues = clues_in(name);
  return clues.is_sure || clues.is_doubtful || clues.is_rarely_secret;
}

bool is_secret_field(std::string_view name, std::string_view value) {
  return is_secret_value(name, value, false);
}

bool is_secret_parameter(std::string_view name, std::string_view value) {
  return is_secret_value(name, value, true);
}

bool looks_random(std::string_view value) {
  const auto kind = [](char c) { return is_digit(c) ? 1 : is_lower(c) ? 2 : is_upper(c) ? 3 : 0; };
  int changes = 0;
  for (std::size_t at = 1; at < value.size(); ++at)
    changes +=
        kind(value[at - 1]) != 0 && kind(value[at]) != 0 && kind(value[at - 1]) != kind(value[at]) ? 1 : 0;
  return value.size() >= 16 && changes >= 5 && std::ranges::any_of(value, is_digit) &&
         value.find(' ') == std::string_view::npos;
}

std::string_view web_token_in(std::string_view text) {
  // Its header is JSON in base64, and so begins thus. Paging cursors do too, but have only one part.
  for (std::size_t start = 0; (start = text.find("eyJ", start)) != std::string_view::npos;) {
    std::string_view token = text.substr(start);
    const auto end = std::ranges::find_if(token, [](char c) { return !is_base64url(c) && c != '.'; });
    token = token.substr(0, static_cast<std::size_t>(end - token.begin()));
    start += token.size();
    token = token.substr(0, token.find_last_not_of('.') + 1);
    if (token.find('.') >= 8 &&
        (token.find(".ey") != std::string_view::npos || std::ranges::count(token, '.') >= 2))
      return token;
  }
  return {};
}

}  // namespace hello
