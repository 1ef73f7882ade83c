#pragma once

#include <memory_resource>
#include <string_view>

#include "notif/xml_handler.hpp"

namespace hello::notif {

/// Reads any XML without a DOCTYPE, as UTF-8 whatever it declares. Expat's memory comes from `arena`, and is
/// never given back. Throws a Refusal that gives the line and column, also when it was `handler` that
/// refused.
void parse_xml_with_expat(std::string_view text, XmlHandler& handler, std::pmr::memory_resource& arena);

}  // namespace hello::notif
