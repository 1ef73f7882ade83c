#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hello {

/// Fills `out`, which grows to three times the size of `bytes` meanwhile. Returns how many of `bytes` were
/// valid in `charset`, or nothing if iconv does not know it.
std::optional<std::size_t> transcode_to_utf8(std::string_view bytes, const char* charset, std::string& out);

}  // namespace hello
