#include <cstdint>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "services/stubs/mapping.hpp"
#include "services/stubs/stub_set.hpp"

using namespace hello;
using namespace hello::server::stubs;

/// The input is a mapping file, a request's target, a header's value and a body, with zero bytes between
/// them.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string_view text = take_until(input, '\0');
  http::Request request;
  request.method = "POST";
  request.query = take_until(input, '\0');
  request.path = take_until(request.query, '?');
  if (request.path.empty()) request.path = "/";
  const std::string_view value = take_until(input, '\0');
  for (const char* name : {"Cookie", "Content-Type", "Authorization"}) request.headers.add(name, value);
  request.body = input;

  // A whole mapping is hard to come by at random, so the text is also tried as a matcher and as a JSONPath.
  const std::string start = R"({"response":{},"request":{"bodyPatterns":[)";
  const std::string path = json::Value{.type = json::Value::Type::kString, .text = std::string(text)}.dump();
  const std::string mappings[] = {std::string(text), start + std::string(text) + "]}}",
                                  start + "{\"matchesJsonPath\":" + path + "}]}}"};
  for (const std::string& mapping : mappings) {
    try {
      const StubSet stubs(read_mappings(mapping, "fuzz.json", [](const std::string& name) {
        return std::make_shared<const std::string>(name);
      }));
      http::MemoryBudget budget(64 * kMiB);
      http::MemoryBudget::Share memory(budget);
      Candidate::Scratch scratch;
      Candidate candidate(request, scratch, memory);
      if (const Reply* reply = stubs.match(candidate)) {
        if (!http::is_field_value(reply->content_type)) std::abort();
        for (const auto field : reply->headers) {
          if (!http::is_token(field.name) || !http::is_field_value(field.value)) std::abort();
        }
      } else if (!http::is_field_value(stubs.explain_miss(candidate))) {
        std::abort();
      }
    } catch (const UsageError& error) {
      if (!http::is_field_value(error.what())) std::abort();
    } catch (const server::HttpError&) {
      continue;
    }
  }
  return 0;
}
