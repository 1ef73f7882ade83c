#include "cli/secrets.hpp"

#include "base/text.hpp"

namespace hello {

Redacted redact(std::string_view flag, std::string_view value, Reach reach) {
  constexpr auto kAbsent = std::string_view::npos;
  const std::size_t colon = value.find(':');
  const std::string name(value.substr(0, colon));
  const std::string_view after_colon = colon == kAbsent ? value : value.substr(colon + 1);
  if (flag == "user") return {colon == kAbsent ? "***" : name + ":***", {std::string(after_colon)}};
  if (flag == "header" && is_secret_name(name)) return {name + ": ***", {std::string(trim(after_colon))}};

  const bool starts_at_host = (flag == "url" || flag == "proxy") && value.find("://") == kAbsent;
  Redacted redacted;
  const char* copied = value.data();
  for (const std::string_view secret : secrets_in(value, reach, starts_at_host)) {
    redacted.text.append(copied, secret.data()).append("***");
    redacted.secrets.emplace_back(secret);
    copied = secret.data() + secret.size();
  }
  redacted.text.append(copied, value.data() + value.size());
  return redacted;
}

std::string without_secrets(std::string_view text) {
  return redact("", text).text;
}

bool holds_secret(std::string_view text) {
  return !secrets_in(text).empty();
}

void add_query_secrets(std::string_view target, std::vector<std::string>& secrets) {
  for (const std::string_view secret : secrets_in(target)) secrets.emplace_back(secret);
}

void add_body_secret(std::string_view body, std::vector<std::string>& secrets) {
  add_query_secrets(body.substr(0, kSearchedForSecrets), secrets);
}

std::string shown_value(std::string_view flag, std::string_view value) {
  // A study writes a group's flag as GROUP.FLAG.
  return redact(flag.substr(flag.find('.') + 1), value).text;
}

}  // namespace hello
