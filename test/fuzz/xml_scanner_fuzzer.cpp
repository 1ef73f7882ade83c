#include <cstdint>
#include <cstdlib>

#include "parser_agreement.hpp"

/// Tries the input as a whole document, as a declaration, as attributes, and as the inside of an envelope.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hello::notif::testing;
  const auto check = [](std::string_view text) {
    if (!scanner_agrees_with_expat(text) || !xml_reader_agrees_with_expat(text)) std::abort();
  };
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  check(input);
  check(fmt::format("<?xml {}?><a/>", input));
  check(fmt::format("<a {}/>", input));
  check(
      fmt::format("<ietf-https-notif:notification><eventTime>2024-02-01T12:00:00Z</eventTime><e>{}</e>"
                  "</ietf-https-notif:notification>",
                  input));
  return 0;
}
