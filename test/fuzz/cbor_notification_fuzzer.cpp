#include "notification_check.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return hello::notif::fuzz_decoder(hello::notif::Encoding::kCbor, data, size,
                                    "\xa1\x19\x0a\x29\xa2\x01\x74"
                                    "2024-02-01T12:00:00Z"
                                    "\x02\xa1\x01",
                                    "");
}
