#include "notif/charset.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/transcode.hpp"
#include "notif/json_reader.hpp"
#include "notif/notification.hpp"

namespace hello::notif {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

/// Both syntaxes begin with an ASCII character, so zero bytes tell the width and the order.
std::string_view wide_charset(std::string_view body) {
  using namespace std::string_view_literals;
  if (body.size() < 4) return {};
  if (body.starts_with("\0\0"sv)) return "UTF-32BE";
  if (body.starts_with("\xfe\xff") || body[0] == '\0') return "UTF-16BE";
  if (!body.starts_with("\xff\xfe") && body[1] != '\0') return {};
  return body.substr(2, 2) == "\0\0"sv ? "UTF-32LE" : "UTF-16LE";
}

std::string_view declared_charset(std::string_view body) {
  if (!body.starts_with("<?xml")) return {};
  std::string_view declaration = body.substr(0, body.find('>'));
  const std::size_t name = declaration.find("encoding");
  const std::size_t quote = declaration.find_first_of("\"'", name);
  if (quote == std::string_view::npos) return {};
  declaration.remove_prefix(quote + 1);
  return declaration.substr(0, declaration.find_first_of("\"'"));
}

/// Whether a body with this label and no zero bytes is read as UTF-8. A UTF-16 label outlives the conversion
/// of a file as a rule.
bool means_utf8(std::string_view label) {
  return label.empty() || iequals(label.substr(0, 3), "utf") || iequals(label, "us-ascii") ||
         iequals(label, "ascii");
}

[[noreturn]] void refuse_charset(std::string_view label) {
  throw Refusal(
      fmt::format("the charset \"{}\" is not supported: send UTF-8, UTF-16, ISO-8859-* or windows-125*",
                  printable(label, 40)),
      Refusal::Kind::kUnsupported);
}

/// A peer may choose among the single-byte charsets only, not among everything that iconv can load.
std::string single_byte_charset(std::string_view label) {
  std::string name = to_lower(label);
  std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
  if (name == "latin1") return "ISO-8859-1";
  for (const auto& [spelling, family] :
       {std::pair<std::string_view, std::string_view>{"iso8859", "ISO-8859-"},
        {"windows125", "WINDOWS-125"},
        {"cp125", "WINDOWS-125"}}) {
    if (!name.starts_with(spelling)) continue;
    if (const auto part = to_unsigned(name.substr(spelling.size())))
      return fmt::format("{}{}", family, *part);
  }
  refuse_charset(label);
}

std::string_view convert(std::string_view body, const std::string& charset, std::string& out,
                         Allowance& allowance) {
  allowance.take(body.size() * 3);
  const auto valid = transcode_to_utf8(body, charset.c_str(), out);
  if (!valid) refuse_charset(charset);
  if (*valid != body.size()) throw Refusal(fmt::format("the body is not {}, at byte {}", charset, *valid));
  return out;
}

/// Without what editors and templates put in front of a document.
std::string_view without_preamble(std::string_view text) {
  while (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  const std::string_view indented = text.substr(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  return indented.starts_with("<?xml") ? indented : text;
}

}  // namespace

std::string_view to_utf8(std::string_view body, std::string_view charset, std::string& converted,
                         Allowance& allowance) {
  if (const std::string_view wide = wide_charset(body); !wide.empty()) {
    return without_preamble(convert(body, std::string(wide), converted, allowance));
  }
  const std::string_view text = without_preamble(body);
  if (body.starts_with(kUtf8Mark)) return text;
  if (!means_utf8(charset)) return convert(text, single_byte_charset(charset), converted, allowance);

  // Clients add "charset=utf-8" without looking at the file, so it wins only where it can be true.
  const std::string_view declared = declared_charset(text);
  if (means_utf8(declared) || (!charset.empty() && is_utf8(text))) return text;
  return convert(text, single_byte_charset(declared), converted, allowance);
}

}  // namespace hello::notif
