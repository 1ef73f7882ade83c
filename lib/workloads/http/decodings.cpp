#include "workloads/http/decodings.hpp"

#include <algorithm>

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

std::optional<std::string> decoded(std::string_view text, Decoding decoding) {
  switch (decoding) {
    case Decoding::kUrl:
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
