#pragma once

#include <string>
#include <string_view>

namespace hello::server::stubs {

/// A text that is the same for two documents exactly if `equalToXml` holds them equal. It leaves out
/// comments, blanks around text, namespace prefixes, and the order of attributes and of elements with
/// different names.
///
/// Throws a UsageError if the document is not well-formed, has a DOCTYPE, or is nested more than 128 deep.
std::string canonical_xml(std::string_view document);

}  // namespace hello::server::stubs
