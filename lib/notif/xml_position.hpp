#pragma once

#include <expat.h>

#include <cstdint>

namespace hello::notif {

/// Where a parser stands in its document. Both count from 1.
struct XmlPosition {
  std::uint64_t line = 0;
  std::uint64_t column = 0;
};

inline XmlPosition position_of(XML_Parser parser) {
#if XML_MAJOR_VERSION > 2 || XML_MINOR_VERSION >= 9
  return {XML_GetCurrentLineNumber64(parser), XML_GetCurrentColumnNumber64(parser) + 1};
#else
  return {XML_GetCurrentLineNumber(parser), XML_GetCurrentColumnNumber(parser) + 1};
#endif
}

}  // namespace hello::notif
