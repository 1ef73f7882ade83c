#include "http/headers.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::http {

std::optional<std::string_view> Headers::find(std::string_view name) const {
  for (const Field field : *this) {
    if (iequals(field.name, name)) return field.value;
  }
  return std::nullopt;
}

std::size_t Headers::count(std::string_view name) const {
  std::size_t found = 0;
  for (const Field field : *this) found += iequals(field.name, name) ? 1 : 0;
  return found;
}

std::string Headers::joined(std::string_view name) const {
  std::string values;
  for (const Field field : *this) {
    if (iequals(field.name, name)) values.append(values.empty() ? "" : ", ").append(field.value);
  }
  return values;
}

bool is_token(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return c > ' ' && c < 0x7f && std::string_view("\"(),/:;<=>?@[\\]{}").find(c) == std::string_view::npos;
  });
}

bool is_field_value(std::string_view text) {
  return std::all_of(text.begin(), text.end(),
                     [](unsigned char c) { return c == '\t' || (c >= ' ' && c != 0x7f); });
}

std::string_view usual_spelling(std::string_view method) {
  for (const char* usual : {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}) {
    if (iequals(method, usual)) return usual;
  }
  return method;
}

void check_request_field(std::string_view name, std::string_view value) {
  if (!is_token(name)) throw UsageError("a header's name is empty, or holds a blank or another separator");
  if (!is_field_value(value)) {
    throw UsageError("the value of " + std::string(name) + " holds a line break or control character");
  }
  if (iequals(name, "Content-Length") || iequals(name, "Transfer-Encoding")) {
    throw UsageError("leave out " + std::string(name) + ": framing follows from the body");
  }
}

std::string basic_authorization(std::string credentials) {
  if (credentials.find(':') == std::string::npos) credentials += ':';
  return "Basic " + to_base64(credentials);
}

}  // namespace hello::http
