#pragma once

#include <memory_resource>
#include <string>
#include <string_view>

#include "notif/envelope.hpp"
#include "notif/memory_account.hpp"
#include "notif/xml_handler.hpp"

// A parsed XML document, and its form as JSON. Nodes and their text live in an arena.

namespace hello::notif {

/// An attribute that is not a namespace declaration.
struct XmlAttributeNode : XmlAttribute {
  XmlAttributeNode* next = nullptr;
};

struct XmlElement {
  Name name;
  std::string_view text;  ///< All its own text, trimmed.
  bool is_event = false;
  XmlAttributeNode* attributes = nullptr;
  XmlElement* parent = nullptr;
  XmlElement* first_child = nullptr;
  XmlElement* next_sibling = nullptr;

  // Set by append_as_json.
  XmlElement* next_repeat = nullptr;
  bool is_repeat = false;
};

/// The conversion that the manual defines. Call it once for a tree.
void append_as_json(std::string& out, XmlElement& root, std::pmr::memory_resource& arena,
                    MemoryAccount& account);

}  // namespace hello::notif
