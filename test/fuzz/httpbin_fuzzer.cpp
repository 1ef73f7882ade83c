#include <cstdint>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "services/httpbin/handlers.hpp"
#include "services/httpbin/json_values.hpp"

using namespace hello;
using namespace hello::server::httpbin;

/// Whatever a peer sends, what is reflected of it must be valid JSON. The input is a header's value, a zero
/// byte and a body.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view body(reinterpret_cast<const char*>(data), size);
  const std::string_view value = take_until(body, '\0');
  http::Headers headers;
  headers.add("Cookie", value);

  std::string out = "[";
  append_data(out, body, "a/b");
  if (out.size() > largest_string_size(body) + 32) std::abort();
  out += ",\"";
  append_latin1(out, value);
  out += "\",";
  append_document(out, body);
  server::Fields fields;
  server::Fields files;
  const auto append = [&](server::Fields& each) { append_fields(out += ',', each); };
  try {
    fields.read_urlencoded(body);
    append(fields);
    fields.read_cookies(headers);
    append(fields);
    fields.read_parameters(value, ',');
    append(fields);
    read_multipart(body, value, fields, files);
    append(fields);
    append(files);
  } catch (const UsageError& error) {
    append_string(out += ',', error.what());
  }
  if (!nlohmann::json::accept(out + ']')) std::abort();
  return 0;
}
