#pragma once

#include <string_view>

#include "server/fields.hpp"

namespace hello::server::httpbin {

/// Reads a multipart/form-data body. A part with a file name goes to `files`, and any other to `form`; their
/// values refer to `body`. Throws a UsageError that says what is malformed.
void read_multipart(std::string_view body, std::string_view content_type, Fields& form, Fields& files);

}  // namespace hello::server::httpbin
