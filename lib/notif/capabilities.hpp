#pragma once

#include <string>
#include <string_view>

#include "notif/media_type.hpp"

namespace hello::notif {

inline constexpr std::string_view kCapabilitiesPath = "/capabilities";
inline constexpr std::string_view kRelayPath = "/relay-notification";

/// The body that answers `GET /capabilities` as `type`, for a receiver that takes `accepted`.
std::string capabilities_document(MediaType type, EncodingSet accepted);

/// The encodings that a receiver's answer lists, in any encoding and dialect. The bytes tell which, since
/// receivers mislabel them. Throws a Refusal if it is no capabilities document.
EncodingSet read_capabilities(std::string_view document);

}  // namespace hello::notif
