#pragma once

#include <span>
#include <string_view>

namespace hello::notif {

struct XmlAttribute {
  std::string_view name;  ///< With its prefix. Namespace declarations are attributes too.
  std::string_view value;
};

using XmlAttributes = std::span<const XmlAttribute>;

inline bool declares_namespace(std::string_view attribute) {
  return attribute.starts_with("xmlns") && (attribute.size() == 5 || attribute[5] == ':');
}

/// Hears what a parser finds in an XML document. The arguments last only for the call. A method may throw,
/// which ends the parsing.
class XmlHandler {
 public:
  virtual ~XmlHandler() = default;

  /// `tag` has its prefix.
  virtual void start_element(std::string_view tag, XmlAttributes attributes) = 0;
  /// Text comes in any number of pieces, with references replaced and with "\n" for every line end.
  virtual void characters(std::string_view text) = 0;
  virtual void end_element() = 0;
};

}  // namespace hello::notif
