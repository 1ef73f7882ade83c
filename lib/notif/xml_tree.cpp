#include "notif/xml_tree.hpp"

#include <map>

#include "notif/json_text.hpp"

namespace hello::notif {
namespace {

/// The name that `element` has as a member of its parent.
Name member_name(const XmlElement& element) {
  const bool inherits = element.parent != nullptr && element.parent->name.module == element.name.module;
  return inherits ? Name{{}, element.name.local} : element.name;
}

void append_key(std::string& out, Name name) {
  out += '"';
  if (!name.module.empty()) {
    append_json_escaped(out, name.module);
    out += ':';
  }
  // An XML name has nothing to escape.
  out += name.local;
  out += "\":";
}

void link_repeats(XmlElement& parent, std::pmr::memory_resource& arena) {
  // Ordered, so that no choice of names can make it slow.
  std::pmr::map<std::pair<std::string_view, std::string_view>, XmlElement*> latest(&arena);
  for (XmlElement* child = parent.first_child; child != nullptr; child = child->next_sibling) {
    const Name name = member_name(*child);
    XmlElement*& previous = latest[{name.local, name.module}];
    child->is_repeat = previous != nullptr;
    if (previous != nullptr) previous->next_repeat = child;
    previous = child;
  }
}

bool is_leaf(const XmlElement& element) {
  return element.attributes == nullptr && element.first_child == nullptr && !element.is_event;
}

void append_value(std::string& out, XmlElement& element, std::pmr::memory_resource& arena,
                  MemoryAccount& account) {
  if (is_leaf(element)) return append_json_string(out, element.text, account);
  out += '{';
  for (const XmlAttributeNode* attribute = element.attributes; attribute != nullptr;
       attribute = attribute->next) {
    out.append("\"@").append(attribute->name).append("\":");
    append_json_string(out, attribute->value, account);
    out += ',';
  }
  link_repeats(element, arena);
  for (XmlElement* child = element.first_child; child != nullptr; child = child->next_sibling) {
    if (child->is_repeat) continue;
    append_key(out, member_name(*child));
    if (child->next_repeat == nullptr) {
      append_value(out, *child, arena, account);
    } else {
      out += '[';
      for (XmlElement* item = child; item != nullptr; item = item->next_repeat) {
        append_value(out, *item, arena, account);
        out += ',';
      }
      close_json(out, ']');
    }
    out += ',';
  }
  if (!element.text.empty()) {
    out += "\"#text\":";
    append_json_string(out, element.text, account);
  }
  close_json(out, '}');
  account.charge_output(out);
}

}  // namespace

void append_as_json(std::string& out, XmlElement& root, std::pmr::memory_resource& arena,
                    MemoryAccount& account) {
  out += '{';
  append_key(out, root.name);
  append_value(out, root, arena, account);
  out += '}';
}

}  // namespace hello::notif
