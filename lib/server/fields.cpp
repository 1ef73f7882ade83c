#include "server/fields.hpp"

#include <algorithm>
#include <charconv>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace hello::server {
namespace {

constexpr std::size_t kLargestReused = 64 * kKiB;

/// The byte that the first `digits` characters of `text` spell in `base`.
std::optional<char> escaped_byte(std::string_view text, std::size_t digits, int base) {
  unsigned char byte = 0;
  if (text.size() < digits) return std::nullopt;
  const auto [end, error] = std::from_chars(text.data(), text.data() + digits, byte, base);
  if (error != std::errc() || end != text.data() + digits) return std::nullopt;
  return static_cast<char>(byte);
}

}  // namespace

void Fields::clear() {
  fields_.clear();
  kept_.clear();
  if (kept_.capacity() > kLargestReused) kept_.shrink_to_fit();
  if (fields_.capacity() * sizeof(Field) > kLargestReused) fields_.shrink_to_fit();
}

void Fields::make_room(std::size_t size) {
  clear();
  kept_.reserve(size);
}

void Fields::add(std::string_view name, std::string_view value, std::string_view type) {
  if (fields_.size() == kLimit) throw UsageError("the request has more fields than the limit of 10,000");
  fields_.push_back({name, value, type, fields_.size()});
}

std::string_view Fields::keep(std::string_view text) {
  kept_ += text;
  return kept_since(kept_.size() - text.size());
}

std::string_view Fields::keep_decoded(std::string_view text) {
  const std::size_t start = kept_.size();
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = text[i] == '%' ? escaped_byte(text.substr(i + 1), 2, 16) : std::nullopt;
    kept_ += byte.value_or(text[i] == '+' ? ' ' : text[i]);
    if (byte) i += 2;
  }
  return kept_since(start);
}

void Fields::read_urlencoded(std::string_view text) {
  make_room(text.size());
  while (!text.empty()) {
    std::string_view pair = take_until(text, '&');
    if (pair.empty()) continue;
    const std::string_view name = keep_decoded(take_until(pair, '='));
    add(name, keep_decoded(pair));
  }
}

/// Removes the quoted string that `text` starts with, and returns its content.
std::string_view Fields::take_quoted(std::string_view& text, bool has_octal_escapes) {
  const std::size_t start = kept_.size();
  std::size_t i = 1;
  for (; i < text.size() && text[i] != '"'; ++i) {
    const bool is_escape = text[i] == '\\' && i + 1 < text.size();
    if (is_escape) ++i;
    const auto byte = is_escape && has_octal_escapes ? escaped_byte(text.substr(i), 3, 8) : std::nullopt;
    kept_ += byte.value_or(text[i]);
    if (byte) i += 2;
  }
  text.remove_prefix(std::min(text.size(), i + 1));
  return kept_since(start);
}

void Fields::add_pairs(std::string_view text, char separator, bool has_octal_escapes) {
  const char ends[] = {separator, '='};
  while (!text.empty()) {
    const std::size_t name_end = std::min(text.size(), text.find_first_of(ends, 0, sizeof ends));
    const std::string_view name = trim(text.substr(0, name_end));
    text.remove_prefix(name_end);
    if (text.starts_with('=')) text = trim(text.substr(1));
    const bool is_quoted = text.starts_with('"');
    const std::string_view quoted = is_quoted ? take_quoted(text, has_octal_escapes) : "";
    const std::string_view bare = trim(take_until(text, separator));
    if (!name.empty()) add(name, is_quoted ? quoted : bare);
  }
}

void Fields::read_cookies(const http::Headers& headers) {
  make_room(headers.lines().size());
  for (const auto [name, value] : headers) {
    if (iequals(name, "Cookie")) add_pairs(value, ';', /*has_octal_escapes=*/true);
  }
}

void Fields::read_parameters(std::string_view text, char separator) {
  make_room(text.size());
  add_pairs(text, separator, /*has_octal_escapes=*/false);
}

void Fields::read_header(const http::Headers& headers) {
  make_room(headers.lines().size());
  for (const auto field : headers) {
    const std::string_view name = keep(field.name);
    bool follows_letter = false;
    for (std::size_t at = kept_.size() - name.size(); at < kept_.size(); ++at) {
      const char lower = to_lower(kept_[at]);
      const bool is_letter = lower >= 'a' && lower <= 'z';
      kept_[at] = is_letter && !follows_letter ? static_cast<char>(lower - 'a' + 'A') : lower;
      follows_letter = is_letter;
    }
    add(name, field.value);
  }
}

void Fields::sort_by_name() {
  // std::stable_sort would allocate.
  std::sort(fields_.begin(), fields_.end(), [](const Field& a, const Field& b) {
    const int order = a.name.compare(b.name);
    return order != 0 ? order < 0 : a.position < b.position;
  });
}

std::optional<std::string_view> Fields::find(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &Field::name);
  return found == fields_.end() ? std::nullopt : std::optional(found->value);
}

std::optional<std::string_view> Fields::find_in_any_case(std::string_view name) const {
  const auto found =
      std::ranges::find_if(fields_, [&](const Field& each) { return iequals(each.name, name); });
  return found == fields_.end() ? std::nullopt : std::optional(found->value);
}

bool is_connection_field(std::string_view name) {
  constexpr std::string_view kNames[] = {"Connection", "Content-Length",    "Keep-Alive", "Proxy-Connection",
                                         "TE",         "Transfer-Encoding", "Upgrade"};
  return std::ranges::any_of(kNames, [&](std::string_view each) { return iequals(each, name); });
}

}  // namespace hello::server
