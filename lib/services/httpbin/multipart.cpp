#include "services/httpbin/handlers.hpp"

#include <cstring>
#include <string>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace hello::server::httpbin {
namespace {

constexpr std::size_t kLargestPartHeader = 8 * kKiB;

/// Removes the text up to the next line that is a `delimiter`, and the delimiter itself. Returns that text.
std::string_view take_part(std::string_view& body, std::string_view delimiter) {
  for (std::size_t from = 0;;) {
    // Unlike string_view::find, memmem takes linear time whatever the body repeats.
    const void* found = ::memmem(body.data() + from, body.size() - from, delimiter.data(), delimiter.size());
    if (found == nullptr) throw UsageError("the multipart body ends before its closing boundary");
    const auto at = static_cast<std::size_t>(static_cast<const char*>(found) - body.data());
    from = at + delimiter.size();
    const std::string_view rest = body.substr(from);
    const bool is_whole_boundary = rest.starts_with("--") || rest.substr(0, 1).find_first_of(" \t\r\n") == 0;
    if (!is_whole_boundary || (at > 0 && body[at - 1] != '\n')) continue;
    std::string_view part = body.substr(0, at);
    if (!part.empty()) part.remove_suffix(part.ends_with("\r\n") ? 2 : 1);
    body = rest;
    return part;
  }
}

void add_part(std::string_view part, Fields& parameters, Fields& form, Fields& files) {
  const std::size_t part_size = part.size();
  std::string_view type;
  parameters.clear();
  take_until(part, '\n');  // The rest of the boundary's line.
  for (std::string_view line; !(line = trim(take_until(part, '\n'))).empty();) {
    if (part_size - part.size() > kLargestPartHeader)
      throw UsageError("a part of the multipart body has a header over the limit of 8 KiB");
    const std::string_view name = trim(take_until(line, ':'));
    if (iequals(name, "Content-Disposition")) parameters.read_parameters(line, ';');
    if (iequals(name, "Content-Type")) type = trim(line);
  }
  const auto name = parameters.find_in_any_case("name");
  if (!name) throw UsageError("a part of the multipart body has no Content-Disposition with a name");
  if (parameters.find_in_any_case("filename") || parameters.find_in_any_case("filename*")) {
    files.add(files.keep(*name), part, type.empty() ? "application/octet-stream" : type);
  } else {
    form.add(form.keep(*name), part);
  }
}

}  // namespace

void read_multipart(std::string_view body, std::string_view content_type, Fields& form, Fields& files) {
  Fields parameters;
  parameters.read_parameters(content_type, ';');
  const std::string delimiter = "--" + std::string(parameters.find_in_any_case("boundary").value_or(""));
  if (delimiter == "--") throw UsageError("the Content-Type of a multipart body must name its boundary");
  form.make_room(body.size());
  files.make_room(body.size());
  if (body.empty()) return;
  take_part(body, delimiter);  // The preamble.
  while (!body.starts_with("--")) add_part(take_part(body, delimiter), parameters, form, files);
}

}  // namespace hello::server::httpbin
