#include "cli/input_digest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/secrets.hpp"

namespace hello {

void InputDigest::add(std::string_view label, std::string_view bytes) {
  const std::string start = add_secrets(label, bytes.substr(0, kSearchedForSecrets));
  bytes.remove_prefix(std::min(bytes.size(), kSearchedForSecrets));
  if (!content_) content_.emplace();
  content_->update(fmt::format("{} {} {}", label, start.size() + bytes.size(), start));
  content_->update(bytes);
}

std::string InputDigest::add_secrets(std::string_view flag, std::string_view text) {
  const Redacted named = redact(flag, text, Reach::kDigest);
  for (const std::string& secret : named.secrets) add_hidden(secret);
  // The wider search also finds a JWT, which needs no name, and the later items of a list.
  const Redacted all = redact(flag, text);
  for (const std::string& secret : all.secrets) {
    const auto holds_it = [&](const std::string& taken) { return taken.find(secret) != std::string::npos; };
    if (std::ranges::none_of(named.secrets, holds_it)) add_hidden(secret);
  }
  return all.secrets.empty() ? named.text : redact(flag, all.text, Reach::kDigest).text;
}

void InputDigest::add_hidden(std::string_view secret) {
  constexpr unsigned kValues = 251;
  Sha256 hash;
  hash.update(secret);
  // Each secret is cut down before they are combined. Otherwise every result with the same password beside a
  // different token would tell more about the password.
  const auto part = static_cast<unsigned>(std::stoul(std::string(hash.finish().data(), 7), nullptr, 16));
  hidden_ = (hidden_.value_or(0) * 6 + part % kValues) % kValues;
}

std::string InputDigest::show(std::string_view flag, std::string_view value, std::size_t limit) {
  const Redacted shown = redact(flag, value);
  if (shown.text.size() > limit) {
    add(flag, value);
  } else {
    add_secrets(flag, value);
  }
  return printable(shown.text, limit);
}

std::optional<std::string> InputDigest::content() const {
  if (!content_) return std::nullopt;
  Sha256 copy;
  copy = *content_;
  return std::string(copy.finish().data(), 16);
}

std::optional<std::string> InputDigest::hidden() const {
  return hidden_ ? std::optional(fmt::format("{:02x}", *hidden_)) : std::nullopt;
}

}  // namespace hello
