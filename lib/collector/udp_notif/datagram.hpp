#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "notif/media_type.hpp"

namespace hello::server::udp_notif {

/// What a header says about how to read its message.
struct Format {
  std::uint8_t media_type = 0;  ///< With the S bit, 0x10, which makes the other four bits private.
  std::optional<std::uint8_t> unknown_option;

  /// Empty for a private or unassigned media type.
  std::optional<notif::Encoding> encoding() const;
};

/// A message of UDP-Notif (draft-ietf-netconf-udp-notif), or one segment of it.
struct Datagram {
  Format format;
  std::uint32_t publisher_id = 0;
  std::uint32_t message_id = 0;
  bool is_segment = false;
  std::uint16_t segment_number = 0;
  bool is_last = true;
  std::string_view payload;
  std::string_view rest;  ///< What follows the message. Some devices put another there.
};

/// Fills in `datagram`, whose payload points into `bytes`. Returns why the bytes are not UDP-Notif, as a
/// literal, or nothing if they are.
std::string_view parse_datagram(std::string_view bytes, Datagram& datagram);

}  // namespace hello::server::udp_notif
