#pragma once

#include <nghttp2/nghttp2.h>

namespace hello::http {

/// The allocator for nghttp2's sessions. nghttp2 allocates several small blocks for each stream, and glibc
/// keeps only seven of a size at hand, so this keeps more of them for each thread.
nghttp2_mem* session_memory();

}  // namespace hello::http
