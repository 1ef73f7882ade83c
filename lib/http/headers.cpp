#include "http/headers.hpp"

#include "base/text.hpp"

namespace hello::http {

std::optional<std::string_view> Headers::find(std::string_view name) const {
  for (std::size_t i = 0; i < size(); ++i) {
    if (iequals((*this)[i].name, name)) return (*this)[i].value;
  }
  return std::nullopt;
}

std::size_t Headers::count(std::string_view name) const {
  std::size_t found = 0;
  for (std::size_t i = 0; i < size(); ++i) found += iequals((*this)[i].name, name) ? 1 : 0;
  return found;
}

std::string Headers::joined(std::string_view name) const {
  std::string values;
  for (std::size_t i = 0; i < size(); ++i) {
    if (iequals((*this)[i].name, name)) values.append(values.empty() ? "" : ", ").append((*this)[i].value);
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

}  // namespace hello::http
