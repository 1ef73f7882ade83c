#include <cstdint>
#include <cstdlib>

#include "notif/media_type.hpp"

using namespace hello::notif;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view header(reinterpret_cast<const char*>(data), size);
  if (const auto chosen = negotiate(header)) {
    if (negotiate(chosen->name()) != chosen) std::abort();
  }
  if (const auto content = parse_content_type(header)) {
    if (header.find(content->charset) == std::string_view::npos) std::abort();
  }
  return 0;
}
