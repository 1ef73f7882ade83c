#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "notif/cbor_tokens.hpp"
#include "notif/decoder.hpp"

namespace hello::notif::testing {

inline constexpr ContentType kJson{{Encoding::kJson}};
inline constexpr ContentType kXml{{Encoding::kXml}};
inline constexpr ContentType kCbor{{Encoding::kCbor}};
inline const std::string kTime = "2024-02-01T12:00:00Z";

inline Notification decoded(std::string_view body, const ContentType& type) {
  return Decoder({.wanted = {.payload = true}}).decode(body, type);
}

inline std::string refusal_by(Decoder& decoder, std::string_view body, const ContentType& type) {
  try {
    decoder.decode(body, type);
    return "accepted";
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
}

/// The message, or "accepted". Checking alone must agree with converting.
inline std::string refusal(std::string_view body, const ContentType& type) {
  Decoder checker;
  Decoder converter({.wanted = {.payload = true}});
  std::string message = refusal_by(checker, body, type);
  EXPECT_EQ(refusal_by(converter, body, type), message);
  return message;
}

inline std::string json_with(const std::string& members) {
  return R"({"ietf-https-notif:notification":{"eventTime":")" + kTime + "\"," + members + "}}";
}

inline std::string xml_with(const std::string& elements) {
  return R"(<notification xmlns="urn:ietf:params:xml:ns:netconf:notification:1.0"><eventTime>)" + kTime +
         "</eventTime>" + elements + "</notification>";
}

inline std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t i = 0; i < hex.size(); i += hex[i] == ' ' ? 1 : 2) {
    if (hex[i] != ' ') bytes += static_cast<char>(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  }
  return bytes;
}

inline std::string cbor_text(std::string_view text) {
  std::string item;
  append_cbor_text(item, text);
  return item;
}

/// `event` is the encoded value of an event called m:e.
inline std::string cbor_with(const std::string& event) {
  return "\xa1" + cbor_text("ietf-https-notif:notification") + "\xa2" + cbor_text("eventTime") +
         cbor_text(kTime) + cbor_text("m:e") + event;
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace hello::notif::testing
