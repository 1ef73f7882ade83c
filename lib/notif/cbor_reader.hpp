#pragma once

#include <string>
#include <string_view>

#include "notif/media_type.hpp"
#include "notif/memory_account.hpp"
#include "notif/notification.hpp"
#include "notif/sid_names.hpp"

namespace hello::notif {

/// Reads a YANG-CBOR body (RFC 9254). `sids`, which may be null, names the envelope and the event.
/// `scratch` is memory to reuse. Throws a Refusal that gives the offset.
void read_cbor(std::string_view body, CborKeys keys, const SidItems* sids, Wanted wanted, Notification& out,
               std::string& scratch, MemoryAccount& account);

}  // namespace hello::notif
