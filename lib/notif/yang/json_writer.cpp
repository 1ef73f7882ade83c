#include "notif/yang/json_writer.hpp"

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "notif/json_text.hpp"

namespace hello::notif::yang {
namespace {

using Kind = DataNode::Kind;

constexpr std::string_view kProtocolNumbers[] = {"id",
                                                 "sequenceNumber",
                                                 "sequence-number",
                                                 "publisherId",
                                                 "message-publisher-id",
                                                 "period",
                                                 "dampening-period",
                                                 "dscp",
                                                 "weighting",
                                                 "message-publisher-ids"};
constexpr std::string_view kProtocolLists[] = {"edit", "message-publisher-ids", "excluded-change"};

bool has_attributes(const DataNode* node) {
  return node->first_attribute != nullptr;
}

auto order_of(const DataNode* node) {
  return std::tie(node->name.local, node->name.module);
}

}  // namespace

std::vector<const DataNode*> children_of(const DataNode& node) {
  std::vector<const DataNode*> children;
  for (const DataNode* child = node.first_child; child != nullptr; child = child->next)
    children.push_back(child);
  return children;
}

void JsonWriter::write(std::string_view json) {
  out_ += json;
  account_.charge_output(out_);
}

void JsonWriter::string(std::string_view text) {
  append_json_string(out_, text, account_);
}

void JsonWriter::close(char bracket) {
  close_json(out_, bracket);
}

void JsonWriter::key(Name name, std::string_view parent_module, std::string_view mark) {
  out_.append("\"").append(mark);
  if (!name.module.empty() && name.module != parent_module) {
    account_.append(out_, name.module, append_json_escaped);
    out_ += ':';
  }
  account_.append(out_, name.local, append_json_escaped);
  out_ += "\":";
}

void JsonWriter::attributes(const DataNode& node) {
  if (node.first_attribute == nullptr) return write("null");
  write("{");
  for (const DataNode* attribute = node.first_attribute; attribute != nullptr; attribute = attribute->next) {
    key(attribute->name, "");
    unchecked_element_text(*attribute, false);
    write(",");
  }
  close('}');
}

void JsonWriter::own_annotations(const DataNode& node) {
  if (node.first_attribute == nullptr) return;
  write("\"@\":");
  attributes(node);
  write(",");
}

void JsonWriter::leaf_annotations(Nodes nodes, std::string_view parent_module, bool is_list) {
  if (std::ranges::none_of(nodes, has_attributes)) return;
  key(nodes.front()->name, parent_module, "@");
  if (is_list) write("[");
  for (const DataNode* node : nodes) {
    attributes(*node);
    write(",");
  }
  if (!is_list) return;
  close(']');
  write(",");
}

void JsonWriter::unchecked_members(Nodes members, const DataNode& parent, std::string_view parent_module,
                                   bool is_protocol) {
  // XML repeats an element where JSON has an array.
  const bool is_xml = !members.empty() && members.front()->kind == Kind::kElement;
  std::vector<const DataNode*> sorted(members.begin(), members.end());
  if (is_xml) std::ranges::stable_sort(sorted, {}, order_of);
  for (auto first = sorted.begin(), end = first; first != sorted.end(); first = end) {
    const Name name = (*first)->name;
    for (++end; is_xml && end != sorted.end() && order_of(*end) == order_of(*first);) ++end;
    const bool is_list = end - first > 1 || (is_xml && is_protocol && is_among(kProtocolLists, name.local));
    key(name, parent_module);
    if (is_list) write("[");
    for (const DataNode* node : Nodes(first, end)) {
      if (!is_protocol || !protocol_override(*node, parent)) {
        unchecked_value(*node, name.module.empty() ? parent_module : name.module, is_protocol);
      }
      if (is_list) write(",");
    }
    if (is_list) close(']');
    write(",");
    if ((*first)->first_child == nullptr) leaf_annotations(Nodes(first, end), parent_module, is_list);
  }
}

void JsonWriter::unchecked_value(const DataNode& node, std::string_view module, bool is_protocol) {
  if (node.kind == Kind::kObject || (node.kind == Kind::kElement && node.first_child != nullptr)) {
    write("{");
    own_annotations(node);
    unchecked_members(children_of(node), node, module, is_protocol);
    close('}');
  } else if (node.kind == Kind::kArray) {
    write("[");
    for (const DataNode* item = node.first_child; item != nullptr; item = item->next) {
      unchecked_value(*item, module, is_protocol);
      write(",");
    }
    close(']');
  } else if (is_protocol && node.name.local == "incomplete-update") {
    write("[null]");
  } else if (node.kind == Kind::kElement) {
    unchecked_element_text(node, is_protocol);
  } else if (node.kind == Kind::kBytes) {
    write("\"");
    account_.append(out_, node.text, append_base64);
    write("\"");
  } else if (node.kind == Kind::kText || node.kind == Kind::kDecimal) {
    string(node.text);
  } else {
    write(node.text);
  }
}

void JsonWriter::unchecked_element_text(const DataNode& node, bool is_protocol) {
  const std::string_view text = trim(node.text);
  if (is_protocol) {
    const auto number = is_among(kProtocolNumbers, node.name.local) ? to_unsigned(text) : std::nullopt;
    if (number) return write(std::to_string(*number));
    if (node.name.local == "sync-on-start" && (text == "true" || text == "false")) return write(text);
  }
  // A prefix means nothing without its declaration, so it is replaced by its module's name.
  write("\"");
  std::string_view rest = is_protocol ? text : node.text;
  while (!rest.empty()) {
    const std::string_view word =
        rest.substr(0, std::max<std::size_t>(rest.find_first_of(":/[]=()'\" \t\n|,"), 1));
    rest.remove_prefix(word.size());
    const XmlPrefix* known = rest.starts_with(':') ? node.find_prefix(word) : nullptr;
    account_.append(out_, known != nullptr ? known->module : word, append_json_escaped);
  }
  write("\"");
}

}  // namespace hello::notif::yang
