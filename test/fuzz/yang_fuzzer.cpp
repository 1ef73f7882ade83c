#include <cstdint>

#include "notif/decoder.hpp"
#include "notif/schema.hpp"

using namespace hello::notif;

/// Hands libyang whatever our readers let through, as an event and as the data in an update.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (!HELLO_WITH_YANG) return 0;
  static Decoder decoder({.schema = load_schema(HELLO_SOURCE_DIR "/docs/examples/yang")});
  const auto decode = [](Encoding encoding, const std::string& body) {
    try {
      decoder.decode(body, {{encoding}});
    } catch (const Refusal&) {
      return;  // A crash or a leak is what counts.
    }
  };

  const std::string input(reinterpret_cast<const char*>(data), size);
  const std::string json = R"({"ietf-https-notif:notification":{"eventTime":"2024-02-01T12:00:00Z",)";
  decode(Encoding::kJson, json + R"("example-interfaces:statistics":{)" + input + "}}}");
  decode(Encoding::kJson,
         json + R"("ietf-yang-push:push-update":{"datastore-contents":{"example-interfaces:interfaces":{)" +
             input + "}}}}}");
  const std::string xml = "<ietf-https-notif:notification><eventTime>2024-02-01T12:00:00Z</eventTime>";
  decode(Encoding::kXml, xml + "<statistics xmlns='urn:example:example-interfaces'>" + input +
                             "</statistics></ietf-https-notif:notification>");
  return 0;
}
