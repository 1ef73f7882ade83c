#include "services/httpbin/json_values.hpp"

#include <simdjson.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/units.hpp"

namespace hello::server::httpbin {
namespace {

/// simdjson needs up to 14 times a document's size, so larger ones go to a parser that builds nothing.
constexpr std::size_t kLargestForSimdjson = 64 * kKiB;

/// Removes and returns the ASCII that `bytes` starts with.
std::string_view take_ascii(std::string_view& bytes) {
  const auto* end = std::ranges::find_if(bytes, [](char c) { return (c & 0x80) != 0; });
  const std::string_view ascii(bytes.begin(), end);
  bytes.remove_prefix(ascii.size());
  return ascii;
}

bool is_json(std::string_view text) {
  if (text.empty()) return false;
  if (text.size() <= kLargestForSimdjson) {
    thread_local simdjson::dom::parser parser;
    // A refusal is not final, since simdjson also refuses integers of more than 64 bits.
    if (parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS) return true;
  }
  // nlohmann's parser skips a byte-order mark, and takes a zero byte for the end.
  return text.front() != '\xef' && text.find('\0') == std::string_view::npos && nlohmann::json::accept(text);
}

}  // namespace

void append_latin1(std::string& out, std::string_view bytes) {
  for (;; bytes.remove_prefix(1)) {
    append_json_escaped(out, take_ascii(bytes));
    if (bytes.empty()) return;
    const auto byte = static_cast<unsigned char>(bytes.front());
    out += static_cast<char>(0xc0 | byte >> 6);
    out += static_cast<char>(0x80 | (byte & 0x3f));
  }
}

void append_utf8(std::string& out, std::string_view bytes) {
  append_json_escaped(out, take_ascii(bytes));
  if (bytes.empty()) return;
  if (is_utf8(bytes)) return append_json_escaped(out, bytes);
  while (!bytes.empty()) {
    const auto lead = static_cast<unsigned char>(bytes.front());
    const std::string_view sequence = bytes.substr(0, lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2);
    const bool is_valid = lead >= 0xc2 && is_utf8(sequence);
    out += is_valid ? sequence : "\xef\xbf\xbd";
    bytes.remove_prefix(is_valid ? sequence.size() : 1);
    append_json_escaped(out, take_ascii(bytes));
  }
}

void append_string(std::string& out, std::string_view bytes) {
  out += '"';
  append_utf8(out, bytes);
  out += '"';
}

void append_data(std::string& out, std::string_view bytes, std::string_view type) {
  if (is_utf8(bytes)) return append_json_string(out, bytes);
  out += "\"data:";
  append_utf8(out, type);
  out += ";base64,";
  append_base64(out, bytes);
  out += '"';
}

void append_document(std::string& out, std::string_view text) {
  const std::size_t start = out.size();
  std::size_t size = 0;
  if (is_json(text)) {
    out.resize(start + text.size() + simdjson::SIMDJSON_PADDING);
    if (simdjson::minify(text.data(), text.size(), out.data() + start, size) != simdjson::SUCCESS) size = 0;
    out.resize(start + size);
  }
  if (size == 0) out += "null";
}

void append_fields(std::string& out, Fields& fields) {
  fields.sort_by_name();
  out += '{';
  for (auto field = fields.begin(); field != fields.end();) {
    const auto next =
        std::find_if(field, fields.end(), [&](const auto& each) { return each.name != field->name; });
    const bool is_list = next - field > 1;
    append_string(out, field->name);
    out += is_list ? ":[" : ":";
    for (; field != next; ++field) {
      field->type.empty() ? append_string(out, field->value) : append_data(out, field->value, field->type);
      out += ',';
    }
    if (!is_list) continue;
    close_json(out, ']');
    out += ',';
  }
  close_json(out, '}');
}

std::size_t largest_string_size(std::string_view bytes) {
  std::size_t size = bytes.size() + bytes.size() / 3;  // As base64.
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    size += byte < ' ' || c == '&' ? 5 : c == '%' ? 3 : byte > '~' ? 2 : c == '"' || c == '\\' ? 1 : 0;
  }
  return size;
}

}  // namespace hello::server::httpbin
