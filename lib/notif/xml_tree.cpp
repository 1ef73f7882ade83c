#include "notif/xml_tree.hpp"

#include <map>
#include <set>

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
  for (const XmlAttribute* attribute = element.attributes; attribute != nullptr;
       attribute = attribute->next) {
    if (!declares_namespace(attribute->name)) return false;
  }
  return element.first_child == nullptr && !element.is_event;
}

void append_value(std::string& out, XmlElement& element, std::pmr::memory_resource& arena,
                  MemoryAccount& account) {
  if (is_leaf(element)) return append_json_string(out, element.text, account);
  out += '{';
  for (const XmlAttribute* attribute = element.attributes; attribute != nullptr;
       attribute = attribute->next) {
    if (declares_namespace(attribute->name)) continue;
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

void append_xml_escaped(std::string& out, std::string_view text) {
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\r') {
      out.append("&#").append(std::to_string(int{c})).append(";");
    } else {
      out += c;
    }
  }
}

void append_element(std::string& out, const XmlElement& element, bool is_root, MemoryAccount& account) {
  out.append("<").append(element.tag);
  std::set<std::string_view> declared;
  for (const XmlElement* from = &element; from != nullptr; from = is_root ? from->parent : nullptr) {
    for (const XmlAttribute* attribute = from->attributes; attribute != nullptr;
         attribute = attribute->next) {
      const bool applies =
          declares_namespace(attribute->name) ? declared.insert(attribute->name).second : from == &element;
      if (!applies) continue;
      out.append(" ").append(attribute->name).append("=\"");
      account.append(out, attribute->value, append_xml_escaped);
      out += '"';
    }
  }
  out += '>';
  account.append(out, element.text, append_xml_escaped);
  for (const XmlElement* child = element.first_child; child != nullptr; child = child->next_sibling) {
    append_element(out, *child, false, account);
  }
  out.append("</").append(element.tag).append(">");
}

}  // namespace

void append_as_json(std::string& out, XmlElement& root, std::pmr::memory_resource& arena,
                    MemoryAccount& account) {
  out += '{';
  append_key(out, root.name);
  append_value(out, root, arena, account);
  out += '}';
}

void append_as_xml(std::string& out, const XmlElement& element, MemoryAccount& account) {
  append_element(out, element, true, account);
}

}  // namespace hello::notif
