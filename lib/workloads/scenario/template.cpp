#include "workloads/scenario/template.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "http/headers.hpp"

namespace hello::load::scenario {
namespace {

constexpr std::string_view kHex = "0123456789ABCDEF";

bool take_one_of(std::string_view& text, std::string_view letters) {
  if (text.empty() || letters.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

bool take_digits(std::string_view& text) {
  const std::size_t size = text.size();
  text.remove_prefix(std::min(size, text.find_first_not_of("0123456789")));
  return text.size() < size;
}

bool is_json_literal(std::string_view text) {
  if (text == "true" || text == "false" || text == "null") return true;
  take_one_of(text, "-");
  if (!take_one_of(text, "0") && !take_digits(text)) return false;
  if (take_one_of(text, ".") && !take_digits(text)) return false;
  if (!take_one_of(text, "eE")) return text.empty();
  take_one_of(text, "+-");
  return take_digits(text) && text.empty();
}

bool is_forbidden_in_xml(unsigned char c) {
  return c < 0x20 && c != '\t' && c != '\n' && c != '\r';
}

void append_hex(std::string& out, std::string_view prefix, unsigned char c) {
  out.append(prefix).append({kHex[c >> 4], kHex[c & 15]});
}

void append_escaped(std::string& out, unsigned char c, Place place) {
  if (place == Place::kJsonString) {
    if (c < 0x20) return append_hex(out, "\\u00", c);
    if (c == '"' || c == '\\') out += '\\';
  } else if (place == Place::kXml) {
    if (c < 0x20 || c == '<' || c == '>' || c == '&' || c == '"' || c == '\'') {
      append_hex(out, "&#x", c);
      c = ';';
    }
  } else if (place == Place::kFileName) {
    if (c < 0x20 || c == '"' || c == '\\') return append_hex(out, "%", c);
  } else if (c >= 0x80 || (std::isalnum(c) == 0 && c != '-' && c != '.' && c != '_' && c != '~')) {
    return append_hex(out, "%", c);
  }
  out += static_cast<char>(c);
}

void append_value(std::string& out, std::string_view value, Place place) {
  if (place == Place::kText || place == Place::kHeader || place == Place::kCookie ||
      place == Place::kJsonValue || place == Place::kMultipart) {
    out += value;
    return;
  }
  for (const char c : value) append_escaped(out, static_cast<unsigned char>(c), place);
}

Place place_after(char c, Place place) {
  if (c == '?' && place == Place::kPath) return Place::kQuery;
  if (c == '"' && place == Place::kJsonValue) return Place::kJsonString;
  if (c == '"' && place == Place::kJsonString) return Place::kJsonValue;
  return place;
}

}  // namespace

std::string_view why_unsafe(std::string_view value, Place place) {
  if ((place == Place::kHeader || place == Place::kCookie) && !http::is_field_value(value))
    return "a header cannot hold a line break or control character";
  if (place == Place::kCookie && value.find(';') != std::string_view::npos)
    return "a semicolon would start another cookie";
  if (place == Place::kPath && (value == "." || value == ".."))
    return "dots alone would lead to another path";
  if (place == Place::kJsonValue && !is_json_literal(value))
    return "outside quotes, JSON takes no text but a number, true, false or null";
  if (place == Place::kXml && std::ranges::any_of(value, is_forbidden_in_xml))
    return "XML cannot hold a control character";
  if (place == Place::kMultipart && value.find(kMultipartBoundary) != std::string_view::npos)
    return "it holds the boundary that separates the parts of the body";
  return "";
}

std::string_view why_unsafe_as_it_is(std::string_view value, Place place) {
  const auto is_unsendable = [](unsigned char c) { return c <= ' ' || c >= 0x7f || c == '#'; };
  if ((place == Place::kPath || place == Place::kQuery) && std::ranges::any_of(value, is_unsendable))
    return "it is not escaped, and a URL cannot hold a blank, a # or what is not ASCII; percent-encode it";
  if (place == Place::kJsonValue || place == Place::kXml) return "";
  return why_unsafe(value, place == Place::kCookie ? Place::kHeader : place);
}

Place place_in_body(std::string_view content_type, std::string_view body) {
  const std::string type = to_lower(trim(take_until(content_type, ';')));
  const std::string_view start = type.empty() ? trim(body) : "";
  if (type.ends_with("json") || start.starts_with('{') || start.starts_with('[')) return Place::kJsonValue;
  if (type.ends_with("xml") || type.ends_with("html") || start.starts_with('<')) return Place::kXml;
  if (!type.ends_with("urlencoded")) return Place::kText;
  // curl gives any data the type of a form.
  return body.starts_with("{\"") || body.starts_with("[{\"") ? Place::kJsonValue : Place::kForm;
}

std::string escaped(std::string_view value, Place place) {
  std::string out;
  append_value(out, value, place);
  return out;
}

Template::Template(std::string_view text, Place start, const Resolver& resolve) {
  Place place = start;
  bool after_backslash = false;
  const char* string_start = nullptr;
  while (!text.empty()) {
    if (text.starts_with("$${")) {
      end_ += "${";
      text.remove_prefix(3);
      after_backslash = false;
    } else if (text.starts_with("${")) {
      if (text.find('}') == std::string_view::npos)
        throw UsageError("a ${ is not closed; add the }, or write $${ to send ${ itself");
      if (after_backslash)
        throw UsageError("a backslash before ${ would undo the value's escaping; remove it");
      const bool opens_string = text.data() == string_start;
      text.remove_prefix(2);
      const std::size_t slot = resolve(trim(take_until(text, '}')), place);
      holes_.push_back({std::exchange(end_, {}), slot, place,
                        opens_string && text.starts_with('"') && !trim(text.substr(1)).starts_with(':')});
    } else {
      const char c = text.front();
      if (c == '"' && place == Place::kJsonValue) string_start = text.data() + 1;
      if (!after_backslash) place = place_after(c, place);
      after_backslash = !after_backslash && c == '\\' && place == Place::kJsonString;
      end_ += c;
      text.remove_prefix(1);
    }
  }
}

void Template::append(const Template& other) {
  for (const Hole& hole : other.holes_)
    holes_.push_back({std::exchange(end_, {}) + hole.before, hole.slot, hole.place, hole.is_whole_string});
  end_ += other.end_;
}

Template Template::with_text_escaped(Place place) const {
  Template result = *this;
  for (Hole& hole : result.holes_) hole.before = escaped(hole.before, place);
  result.end_ = escaped(end_, place);
  return result;
}

std::vector<std::size_t> Template::slots() const {
  std::vector<std::size_t> slots;
  slots.reserve(holes_.size());
  for (const Hole& hole : holes_) slots.push_back(hole.slot);
  return slots;
}

std::string_view Template::render(const Values& values, std::string& storage) const {
  if (holes_.empty()) return end_;
  storage.clear();
  std::size_t quotes = 0;  // 1 after a value that took the place of a string, to leave out its closing quote.
  for (const Hole& hole : holes_) {
    const Value& value = values[hole.slot];
    storage.append(hole.before, quotes);
    quotes = value.is_json && hole.is_whole_string ? 1 : 0;
    if (quotes == 1) storage.pop_back();
    const bool is_verbatim = quotes == 1 || (!value.is_escaped && hole.place != Place::kFileName);
    append_value(storage, value, is_verbatim ? Place::kText : hole.place);
  }
  return storage.append(end_, quotes);
}

}  // namespace hello::load::scenario
