#pragma once

#include <memory_resource>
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

/// Reads any XML without a DOCTYPE, as UTF-8 whatever it declares. Expat's memory comes from `arena`, and is
/// never given back. Throws a Refusal that gives the line and column, also when it was `handler` that
/// refused.
void parse_xml_with_expat(std::string_view text, XmlHandler& handler, std::pmr::memory_resource& arena);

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
