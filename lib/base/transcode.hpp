#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/errors.hpp"

namespace hello {

struct UnsupportedCharset : UsageError {
  using UsageError::UsageError;
};

/// `bytes` as UTF-8 without a byte-order mark. The mark names the charset if there is one, and otherwise
/// `charset` does: UTF-8 (also if empty), UTF-16, UTF-32, ISO-8859-x or windows-125x.
///
/// UTF-8 is returned as a view of `bytes`, unchecked. Other text is converted into `storage`, after
/// `on_allocate` has been told how many bytes that takes. Throws an UnsupportedCharset, or a UsageError for
/// bytes that are not valid in the charset.
std::string_view to_utf8(std::string_view bytes, std::string_view charset, std::string& storage,
                         const std::function<void(std::size_t)>& on_allocate = {});

}  // namespace hello
