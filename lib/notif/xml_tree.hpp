#pragma once

#include <memory_resource>
#include <string>
#include <string_view>

#include "notif/envelope.hpp"
#include "notif/memory_account.hpp"

// A parsed XML document, and its form as JSON. Nodes and their text live in an arena.

namespace hello::notif {

struct XmlAttribute {
  std::string_view name;  ///< With its prefix. Namespace declarations are attributes too.
  std::string_view value;
  XmlAttribute* next = nullptr;
};

struct XmlElement {
  std::string_view tag;  ///< With its prefix.
  Name name;
  std::string_view text;  ///< All its own text, trimmed.
  bool is_event = false;
  XmlAttribute* attributes = nullptr;
  XmlElement* parent = nullptr;
  XmlElement* first_child = nullptr;
  XmlElement* next_sibling = nullptr;

  // Set by append_as_json.
  XmlElement* next_repeat = nullptr;
  bool is_repeat = false;
};

inline bool declares_namespace(std::string_view attribute) {
  return attribute.starts_with("xmlns") && (attribute.size() == 5 || attribute[5] == ':');
}

/// The conversion that the manual defines. Call it once for a tree.
void append_as_json(std::string& out, XmlElement& root, std::pmr::memory_resource& arena,
                    MemoryAccount& account);

}  // namespace hello::notif
