#pragma once

#include <string_view>

#include "notif/xml_handler.hpp"

namespace hello::notif {

/// Reads ordinary XML many times faster than expat, and tells `handler` just what expat would. Ordinary XML
/// is well formed, is UTF-8, and has only:
/// - an optional declaration of version 1.0;
/// - elements with ASCII names, nested up to kMaxNesting deep;
/// - up to 16 attributes for each, whose values are printable ASCII without references;
/// - text, in which the only references are the five predefined entities.
///
/// Returns false for any other document, well formed or not. `handler` may have heard a part of it by then.
bool scan_ordinary_xml(std::string_view text, XmlHandler& handler);

/// Whether `scan_ordinary_xml` would read all of `text`.
bool is_ordinary_xml(std::string_view text);

}  // namespace hello::notif
