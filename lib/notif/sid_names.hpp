#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "notif/envelope.hpp"

namespace hello::notif {

/// A number that stands for a YANG name in CBOR (RFC 9595). 0 is never assigned.
using Sid = std::int64_t;

/// What the `.sid` files say a SID stands for.
struct SidItem {
  std::string module;
  std::string local;
  std::string path;  ///< Such as `/m:top/child`. Empty for an identity.
};

using SidItems = std::unordered_map<Sid, SidItem>;

/// The name of a map key, or an empty one if it is unknown. `items` may be null. An envelope needs none: its
/// SIDs are known for a `parent` of kDocument or kEnvelope. `reference` is the parent's SID, or 0.
Name name_of_sid(Sid sid, Role parent, Sid reference, const SidItems* items);

}  // namespace hello::notif
