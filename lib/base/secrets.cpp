#include "base/secrets.hpp"

#include "base/text.hpp"
#include "base/units.hpp"

namespace hello {
namespace {

constexpr std::string_view kNameLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
constexpr auto kNone = std::string_view::npos;

bool suggests_secret(std::string_view name) {
  const std::string lower = to_lower(name);
  if (lower.ends_with("file")) return false;
  return std::ranges::any_of(
      std::initializer_list<const char*>{"auth", "cookie", "credential", "jwt", "key", "pass", "pwd",
                                         "secret", "session", "sig", "token"},
      [&](const char* word) { return lower.find(word) != kNone; });
}

/// Moves up to `size` characters from the front of `text` to `out`.
void copy(std::string_view& text, std::size_t size, std::string& out) {
  out += text.substr(0, size);
  text.remove_prefix(std::min(size, text.size()));
}

/// `text` follows a secret's name.
void hide_value(std::string_view name, std::string_view& text, std::string& out) {
  const std::size_t sign = text.find_first_not_of("\"' ");
  const bool has_sign = sign != kNone && (text[sign] == '=' || text[sign] == ':');
  if (!has_sign && !(name.starts_with('-') && text.starts_with(' '))) return;
  const bool is_header = text.starts_with(':');
  copy(text, text.find_first_not_of(' ', has_sign ? sign + 1 : 0), out);
  std::string ends = is_header ? "\"'\n" : "\"' &,;}\n";
  if (text.starts_with('"') || text.starts_with('\'')) {
    ends = text.substr(0, 1);
    copy(text, 1, out);
  }
  if (text.empty() || text.starts_with("{key}") || (!has_sign && text.starts_with('-'))) return;
  std::size_t size = 0;
  while (size < text.size() && ends.find(text[size]) == kNone) size += text[size] == '\\' ? 2 : 1;
  text.remove_prefix(std::min(size, text.size()));
  out += "***";
}

/// `text` starts with a URL's authority.
void hide_credentials(std::string_view& text, std::string& out) {
  const std::size_t at = text.substr(0, text.find_first_of("/ ")).rfind('@');
  if (at == kNone) return;
  out += "***";
  text.remove_prefix(at);
}

}  // namespace

std::string without_secrets(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::string_view name = text.substr(0, text.find_first_not_of(kNameLetters));
    if (text.starts_with("://")) {
      copy(text, 3, out);
      hide_credentials(text, out);
      continue;
    }
    copy(text, std::max<std::size_t>(name.size(), 1), out);
    if (suggests_secret(name) && !text.starts_with("://")) hide_value(name, text, out);
  }
  return out;
}

bool holds_secret(std::string_view text) {
  return without_secrets(text) != text;
}

void add_query_secrets(std::string_view target, std::vector<std::string>& secrets) {
  take_until(target, '?');
  for (std::string_view parameter : split(target, '&')) {
    if (!holds_secret(parameter)) continue;
    take_until(parameter, '=');
    secrets.emplace_back(parameter);
  }
}

void add_body_secret(std::string_view body, std::vector<std::string>& secrets) {
  const std::string_view start = body.substr(0, 64 * kKiB);
  if (holds_secret(start)) secrets.emplace_back(start);
}

std::string shown_value(std::string_view flag, std::string_view value) {
  std::string out;
  if (flag == "user") return value.find(':') == kNone ? "***" : std::string(take_until(value, ':')) + ":***";
  if (flag == "header" && suggests_secret(value.substr(0, value.find(':')))) {
    return std::string(take_until(value, ':')) + ": ***";
  }
  if (flag == "url" && value.find("://") == kNone) hide_credentials(value, out);
  return out + without_secrets(value);
}

void strike_out(std::string& text, const std::vector<std::string>& secrets) {
  text.resize(std::min<std::size_t>(text.size(), 1000));  // No report shows more.
  std::vector<bool> hidden(text.size());
  for (const std::string_view secret : secrets) {
    const std::size_t run = std::min<std::size_t>(secret.size(), 6);
    for (std::size_t at = 0; run >= 3 && at + run <= text.size(); ++at) {
      if (secret.find(std::string_view(text).substr(at, run)) == std::string_view::npos) continue;
      std::fill_n(hidden.begin() + static_cast<std::ptrdiff_t>(at), run, true);
    }
  }
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!hidden[at]) shown += text[at];
    if (hidden[at] && (at == 0 || !hidden[at - 1])) shown += "***";
  }
  text = shown;
}

}  // namespace hello
