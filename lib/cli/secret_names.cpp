// Which names say that their value is a secret.

#include <utility>

#include "base/text.hpp"
#include "cli/secrets.hpp"

namespace hello {
namespace {

/// These count even at the end of a longer word, as in PGPASSWORD, PHPSESSID and csrfmiddlewaretoken.
constexpr std::string_view kEndings[] = {
    "apikey",     "authentication", "authorisation", "authorization", "cookie",   "cookies",
    "credential", "credentials",    "jwt",           "oauth",         "passcode", "passphrase",
    "passwd",     "password",       "passwords",     "pwd",           "secret",   "secrets",
    "sessid",     "session",        "sessionid",     "signature",     "token"};

/// These end ordinary words too, such as monkey and bypass. They count alone, or directly after a prefix
/// below.
constexpr std::string_view kWords[] = {"auth",  "authcode", "authn", "authz", "csrf", "xsrf", "key",
                                       "keyid", "keys",     "pass",  "psw",   "pswd", "pw",   "sig"};
constexpr std::string_view kPrefixes[] = {
    "",        "access", "account", "admin",  "api",   "app",          "auth",   "basic",
    "client",  "db",     "license", "master", "pass",  "private",      "secret", "sess",
    "session", "shared", "signing", "ssh",    "store", "subscription", "user",   "x"};

bool is_secret_word(std::string_view word) {
  const auto ends_it = [&](std::string_view ending) { return word.ends_with(ending); };
  return std::ranges::any_of(kEndings, ends_it) || std::ranges::any_of(kWords, [&](std::string_view known) {
           return ends_it(known) &&
                  std::ranges::count(kPrefixes, word.substr(0, word.size() - known.size())) > 0;
         });
}

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

}  // namespace

bool is_secret_name(std::string_view name) {
  if (to_lower(name).ends_with("file")) return false;
  std::string word;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    const bool is_letter = is_lower(c) || is_upper(c);
    // A capital starts a word in apiKey, and so does the K in APIKey.
    const bool starts_word =
        is_upper(c) && at > 0 && (is_lower(name[at - 1]) || (at + 1 < name.size() && is_lower(name[at + 1])));
    if ((!is_letter || starts_word) && is_secret_word(std::exchange(word, ""))) return true;
    if (is_letter) word += to_lower(c);
  }
  // The whole name counts too, since capitals split PassWord and PHPSessID in the wrong places.
  return is_secret_word(word) || is_secret_word(to_lower(name));
}

}  // namespace hello
