#include "workloads/http/decodings.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "http/url.hpp"
#include "json/document.hpp"
#include "workloads/http/html.hpp"

namespace hello::load {
namespace {

std::string html_decoded(std::string_view text) {
  if (text.find('&') == std::string_view::npos) return std::string(text);
  std::string page = "<p a=\"";
  for (const char c : text) page += c == '"' ? "&quot;" : std::string(1, c);
  std::string value;
  for_each_element(page + "\">", [&](const HtmlElement& element) { value = element.attributes[0].value; });
  return value;
}

std::optional<std::string> base64_decoded(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  return from_base64(text.append((4 - text.size() % 4) % 4, '='));
}

/// A script also has `\'` and `\x2d`, and bare double quotes between single ones.
std::optional<std::string> json_decoded(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.front() == '\\' ? 2 : 1);
    quoted += piece == "\\'" ? "'" : piece == "\\x" ? "\\u00" : piece == "\"" ? "\\\"" : piece;
    text.remove_prefix(piece.size());
  }
  const std::optional<json::Value> value = json::try_parse(quoted + '"');
  return value ? std::optional(value->text) : std::nullopt;
}

}  // namespace

void replace_lone_surrogates(std::string& text) {
  const auto half_at = [&](std::size_t at) {
    unsigned unit = 0;
    if (at + 6 <= text.size() && text.compare(at, 2, "\\u") == 0)
      std::from_chars(&text[at + 2], &text[at + 6], unit, 16);
    return unit & 0xfc00;
  };
  for (std::size_t at = 0; (at = text.find('\\', at)) != std::string::npos; at += 2) {
    const unsigned half = half_at(at);
    if (half == 0xd800 && half_at(at + 6) == 0xdc00) {
      at += 6;
    } else if (half == 0xd800 || half == 0xdc00) {
      text.replace(at + 2, 4, "fffd");
    }
  }
}

std::optional<std::string> decoded(std::string_view text, Decoding decoding) {
  switch (decoding) {
    case Decoding::kPercent:
      return http::percent_decoded(text);
    case Decoding::kHtml:
      return html_decoded(text);
    case Decoding::kBase64:
      return base64_decoded(std::string(text));
    default:
      return json_decoded(text);
  }
}

}  // namespace hello::load
