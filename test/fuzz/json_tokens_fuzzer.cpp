#include <cstdint>
#include <cstdlib>

#include "parser_agreement.hpp"

/// Tries the input as any JSON, as a value in an event, and as further members of an envelope.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto check = [](std::string_view text, bool is_notification) {
    if (!hello::notif::testing::json_reader_agrees_with_nlohmann(text, {.envelope = is_notification}))
      std::abort();
  };
  const std::string input(reinterpret_cast<const char*>(data), size);
  const std::string start = R"({"ietf-https-notif:notification":{"eventTime":"2024-02-01T12:00:00Z",)";
  if (!input.empty()) check(input, false);
  check(start + R"("ietf-yang-push:push-update":{"id":)" + input + "}}}", true);
  check(start + input + "}}", true);
  return 0;
}
