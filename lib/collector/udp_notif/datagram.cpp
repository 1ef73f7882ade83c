#include "collector/udp_notif/datagram.hpp"

namespace hello::server::udp_notif {
namespace {

constexpr std::size_t kFixedHeaderSize = 12;
constexpr std::uint8_t kSegmentationOption = 1;

template <typename Number>
Number read(std::string_view bytes, std::size_t at) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < sizeof(Number); ++i)
    value = value << 8 | static_cast<std::uint8_t>(bytes[at + i]);
  return static_cast<Number>(value);
}

std::string_view parse_options(std::string_view options, Datagram& datagram) {
  while (!options.empty()) {
    const std::size_t size = options.size() < 2 ? 0 : read<std::uint8_t>(options, 1);
    if (size < 2 || size > options.size()) return "an option's length does not fit the header";
    if (const auto type = read<std::uint8_t>(options, 0); type != kSegmentationOption) {
      datagram.format.unknown_option = type;
    } else {
      if (size != 4) return "the segmentation option is not 4 bytes long";
      if (datagram.is_segment) return "the segmentation option is there twice";
      const auto value = read<std::uint16_t>(options, 2);
      datagram.is_segment = true;
      datagram.segment_number = value >> 1;
      datagram.is_last = (value & 1) != 0;
    }
    options.remove_prefix(size);
  }
  return {};
}

}  // namespace

std::optional<notif::Encoding> Format::encoding() const {
  if (media_type == 1) return notif::Encoding::kJson;
  if (media_type == 2) return notif::Encoding::kXml;
  if (media_type == 3) return notif::Encoding::kCbor;
  return std::nullopt;
}

std::string_view parse_datagram(std::string_view bytes, Datagram& datagram) {
  if (bytes.size() < kFixedHeaderSize) return "it is shorter than a UDP-Notif header";
  // The first byte of syslog and of SNMP reads as version 1, so only the length tells them apart.
  const std::size_t size = read<std::uint16_t>(bytes, 2);
  // Some senders pad a message, or end it as they would a line.
  constexpr std::string_view kPadding("\0\r\n ", 4);
  if (size >= kFixedHeaderSize && size < bytes.size() &&
      bytes.find_first_not_of(kPadding, size) == bytes.npos)
    bytes = bytes.substr(0, size);
  if (size != bytes.size() && (size < kFixedHeaderSize || size + kFixedHeaderSize > bytes.size())) {
    return bytes.starts_with("\x16\xfe")
               ? "it is a DTLS handshake, and DTLS is not supported"
               : "its size is not what its header says, so it is cut short or is not UDP-Notif";
  }
  // Some devices send version 0, with the same layout.
  const auto first = read<std::uint8_t>(bytes, 0);
  if (first >> 5 > 1) return "its UDP-Notif version is neither 0 nor 1";
  const std::size_t header_size = read<std::uint8_t>(bytes, 1);
  if (header_size < kFixedHeaderSize || header_size > size)
    return "its header length is under 12 bytes, or over the datagram's";
  datagram = {.format = {.media_type = static_cast<std::uint8_t>(first & 0x1f)},
              .publisher_id = read<std::uint32_t>(bytes, 4),
              .message_id = read<std::uint32_t>(bytes, 8),
              .payload = bytes.substr(header_size, size - header_size),
              .rest = bytes.substr(size)};
  return parse_options(bytes.substr(kFixedHeaderSize, header_size - kFixedHeaderSize), datagram);
}

}  // namespace hello::server::udp_notif
