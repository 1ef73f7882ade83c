#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "notif/envelope.hpp"

namespace hello::notif {

/// Checks ordinary JSON from the places of its tokens, without copying its strings or converting its numbers.
///
/// `text` has no backslash, and a NUL follows it. `starts` holds the offset of each token and then the size
/// of `text`. It comes from simdjson's first stage, which has checked the UTF-8 and what is inside strings.
/// `envelope` is told about the document unless `role` is kOther, and may throw a Refusal.
///
/// Returns false if the text is malformed, or has a rare number that needs a closer look.
bool check_json_tokens(std::string_view text, std::span<const std::uint32_t> starts, Role role,
                       Envelope& envelope);

}  // namespace hello::notif
