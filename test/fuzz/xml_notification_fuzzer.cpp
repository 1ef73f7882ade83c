#include "notification_check.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return hello::notif::fuzz_decoder(
      hello::notif::Encoding::kXml, data, size,
      "<ietf-https-notif:notification><eventTime>2024-02-01T12:00:00Z</eventTime><e>",
      "</e></ietf-https-notif:notification>");
}
