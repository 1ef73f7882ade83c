// Reads a field of curl's -F. The declaration is in curl_command.hpp.

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "import/curl_command.hpp"

namespace hello::load::import {
namespace {

/// Removes a word, which is in quotes or else ends before one of `ends`.
std::string take_form_word(std::string_view& text, std::string_view ends) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  std::string word;
  for (std::size_t i = 1; text.starts_with('"') && i < text.size(); ++i) {
    if (text[i] == '"') {
      text = trim(text.substr(i + 1));
      return word;
    }
    if (text.substr(i, 2) == "\\\"" || text.substr(i, 2) == "\\\\") ++i;
    word += text[i];
  }
  const std::string_view bare = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(bare.size());
  return std::string(trim(bare));
}

/// Empty if curl does not know the extension.
std::string curls_type_for(std::string_view filename) {
  constexpr std::pair<std::string_view, const char*> kTypes[] = {
      {".gif", "image/gif"},      {".jpg", "image/jpeg"},    {".jpeg", "image/jpeg"},
      {".png", "image/png"},      {".svg", "image/svg+xml"}, {".txt", "text/plain"},
      {".htm", "text/html"},      {".html", "text/html"},    {".pdf", "application/pdf"},
      {".xml", "application/xml"}};
  for (const auto& [extension, type] : kTypes) {
    if (to_lower(filename).ends_with(extension)) return type;
  }
  return {};
}

void read_part_options(std::string_view text, Part& part) {
  while (text.starts_with(';')) {
    text = trim(text.substr(1));
    const std::string name = to_lower(text.substr(0, text.find_first_of("=;")));
    if (name == "type" || name == "filename") {
      take_until(text, '=');
      (name == "type" ? part.content_type : part.filename.emplace()) = take_form_word(text, ";");
    } else if (!part.content_type.empty() && name != "headers" && name != "encoder") {
      part.content_type += ";" + take_form_word(text, ";");  // Such as a charset.
    } else if (!text.empty()) {
      break;
    }
  }
  if (!text.empty()) {
    throw UsageError(
        "a field can have only one value or file, a type and a filename; for text with a ; or quotes in it, "
        "write --form-string");
  }
}

}  // namespace

Part read_curl_part(std::string_view text, bool is_literal) {
  if (text.find('=') == std::string_view::npos || text.starts_with('='))
    throw UsageError("write a field like name=value or name=@file");
  Part part{.name = std::string(take_until(text, '='))};
  if (is_literal) {
    part.value = text;
    return part;
  }
  if (text.starts_with('<') || text.starts_with('('))
    throw UsageError("a scenario's text fields come from no file and have no parts; use name=@file");
  const bool is_file = text.starts_with('@');
  text.remove_prefix(is_file ? 1 : 0);
  (is_file ? part.file : part.value) = take_form_word(text, is_file ? ";," : ";");
  if (is_file && (part.file == "-" || part.file.empty()))
    throw UsageError("a scenario cannot read standard input; name a file");
  read_part_options(text, part);
  if (part.content_type.empty()) part.content_type = curls_type_for(part.filename.value_or(""));
  if (part.content_type.empty() && is_file) part.content_type = curls_type_for(part.file);
  if (part.content_type.empty() && is_file) part.content_type = "application/octet-stream";
  return part;
}

}  // namespace hello::load::import
