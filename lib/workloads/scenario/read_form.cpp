#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "workloads/scenario/reader.hpp"

namespace hello::load::scenario {
namespace {

/// A field is sent once for each value of an array.
constexpr std::size_t kMaxRepeats = 1000;

void note_if_secret(Reader& reader, const Node& field, const Node& value) {
  if (is_secret_name(field.name()))
    reader.step().secret_fields.push_back(reader.compile(value, value.text(), Place::kText));
}

/// A name in Content-Disposition, quoted as browsers quote it.
std::string quoted_name(std::string_view name) {
  std::string out = "\"";
  for (const char c : name)
    out += c == '"' ? "%22" : c == '\r' ? "%0D" : c == '\n' ? "%0A" : std::string(1, c);
  return out + '"';
}

/// Servers often refuse an upload whose type is not what a browser would send.
std::string media_type_of(const std::filesystem::path& file) {
  constexpr std::pair<std::string_view, const char*> kTypes[] = {
      {".csv", "text/csv"},        {".gif", "image/gif"},         {".jpeg", "image/jpeg"},
      {".jpg", "image/jpeg"},      {".json", "application/json"}, {".pdf", "application/pdf"},
      {".png", "image/png"},       {".txt", "text/plain"},        {".webp", "image/webp"},
      {".xml", "application/xml"}, {".zip", "application/zip"}};
  for (const auto& [extension, type] : kTypes) {
    if (iequals(file.extension().string(), extension)) return type;
  }
  return "application/octet-stream";
}

/// The rest of a part's header. `filename` and `type` hold unless `part` gives others, and may be empty.
void append_part_header(Reader& reader, const Node& part, const std::string& filename, std::string type) {
  Template& body = reader.step().body;
  if (const auto given = part.find("filename")) {
    body.append_verbatim("; filename=");
    body.append(reader.compile(*given, quoted_name(given->text()), Place::kFileName));
  } else if (!filename.empty()) {
    body.append_verbatim("; filename=" + quoted_name(filename));
  }
  if (const auto given = part.find("content_type")) {
    if (!http::is_field_value(given->text())) given->refuse("remove the line break or control character");
    type = given->text();
  }
  body.append_verbatim(type.empty() ? "\r\n\r\n" : fmt::format("\r\nContent-Type: {}\r\n\r\n", type));
}

void append_file_part(Reader& reader, const Node& part, const Node& file) {
  const std::string content = reader.read_file(file);
  if (const std::string_view why = why_unsafe(content, Place::kMultipart); !why.empty()) file.refuse(why);
  const std::filesystem::path path = file.text();
  append_part_header(reader, part, path.filename().string(), media_type_of(path));
  reader.step().body.append_verbatim(content);
  reader.step().sends_file = true;
}

void append_text(Reader& reader, const Node& field, const Node& text, std::string_view type) {
  if (const std::string_view why = why_unsafe(text.text(), Place::kMultipart); !why.empty()) text.refuse(why);
  // This also has each value checked for the boundary, however it is escaped.
  const Template plain = reader.compile(text, text.text(), Place::kMultipart);
  reader.step().body.append(type.empty() ? plain
                                         : reader.compile(text, text.text(), place_in_body(type, "")));
  note_if_secret(reader, field, text);
}

void append_part(Reader& reader, const Node& field, const Node& part) {
  if (!part.is_object()) {
    reader.step().body.append_verbatim("\r\n\r\n");
    return append_text(reader, field, part, "");
  }
  part.allow_only({"file", "value", "filename", "content_type"});
  const Node content = part.exactly_one_of({"file", "value"});
  if (content.name() == "file") return append_file_part(reader, part, content);
  append_part_header(reader, part, "", "");
  append_text(reader, field, content, part["content_type"].text_or_empty());
}

}  // namespace

std::string read_form(Reader& reader, const Node& form) {
  Template& body = reader.step().body;
  std::string_view separator;
  for (const Node& field : form.members()) {
    for (const Node& value : one_or_more(field, kMaxRepeats)) {
      body.append_verbatim(
          fmt::format("{}{}=", std::exchange(separator, "&"), escaped(field.name(), Place::kForm)));
      body.append(reader.compile(value, value.text(), Place::kForm).with_text_escaped(Place::kForm));
      note_if_secret(reader, field, value);
    }
  }
  return "application/x-www-form-urlencoded";
}

std::string read_multipart(Reader& reader, const Node& multipart) {
  Template& body = reader.step().body;
  for (const Node& field : multipart.members()) {
    for (const Node& value : one_or_more(field, kMaxRepeats)) {
      body.append_verbatim(fmt::format("--{}\r\nContent-Disposition: form-data; name={}", kMultipartBoundary,
                                       quoted_name(field.name())));
      append_part(reader, field, value);
      body.append_verbatim("\r\n");
    }
  }
  body.append_verbatim(fmt::format("--{}--\r\n", kMultipartBoundary));
  return fmt::format("multipart/form-data; boundary={}", kMultipartBoundary);
}

}  // namespace hello::load::scenario
