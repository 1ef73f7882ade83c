#if HELLO_WITH_YANG

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "notif/yang/values.hpp"

namespace hello::notif::yang {
namespace {

using Kind = DataNode::Kind;

/// The tag that marks a value of this type in a union, or 0.
std::uint8_t union_tag(LY_DATA_TYPE type) {
  if (type == LY_TYPE_BITS) return 43;
  if (type == LY_TYPE_ENUM) return 44;
  if (type == LY_TYPE_IDENT) return 45;
  return type == LY_TYPE_INST ? 46 : 0;
}

Sid sid_in(const DataNode& node) {
  return node.kind == Kind::kInteger ? static_cast<Sid>(to_unsigned(node.text).value_or(0)) : 0;
}

/// An unknown number stays as it is, for libyang to name in its refusal.
std::string enum_name(const lysc_type& type, std::string_view number) {
  for (const auto& item : items(reinterpret_cast<const lysc_type_enum&>(type).enums)) {
    if (std::to_string(item.value) == number) return item.name;
  }
  return fmt::format("number {}", number);
}

std::string identity_name(const Modules& modules, const DataNode& node) {
  const auto found = modules.vocabulary().sids.find(sid_in(node));
  if (found == modules.vocabulary().sids.end() || !found->second.path.empty())
    return fmt::format("SID {}", node.text);
  return fmt::format("{}:{}", found->second.module, found->second.local);
}

/// Bits come as bytes, low bit first, or as an array of such bytes and of counts of zero bytes between them.
bool bit_names(const lysc_type& type, const DataNode& node, std::string& text) {
  const auto bits = items(reinterpret_cast<const lysc_type_bits&>(type).bits);
  std::uint64_t position = 0;
  const auto add = [&](std::string_view bytes) {
    for (const unsigned char byte : bytes) {
      for (unsigned shift = 0; shift < 8; ++shift, ++position) {
        if (((byte >> shift) & 1) == 0) continue;
        const auto bit =
            std::ranges::find_if(bits, [&](const auto& one) { return one.position == position; });
        if (bit == bits.end()) return false;
        text.append(text.empty() ? "" : " ").append(bit->name);
      }
    }
    return true;
  };
  if (node.kind != Kind::kArray) return node.kind == Kind::kBytes && add(node.text);
  for (const DataNode* item = node.first_child; item != nullptr; item = item->next) {
    const auto skipped = item->kind == Kind::kInteger ? to_unsigned(item->text) : std::nullopt;
    if (skipped && *skipped <= UINT32_MAX) {
      position += 8 * *skipped;
    } else if (item->kind != Kind::kBytes || !add(item->text)) {
      return false;
    }
  }
  return true;
}

/// Writes the path of `schema`. Each key of each list on the way takes one value from `keys`.
bool append_path(const Modules& modules, const lysc_node& schema, const DataNode*& keys, std::string& text) {
  const lysc_node* parent = lysc_data_parent(&schema);
  if (parent != nullptr && !append_path(modules, *parent, keys, text)) return false;
  text += '/';
  if (parent == nullptr || parent->module != schema.module) text.append(schema.module->name) += ':';
  text += schema.name;
  if (schema.nodetype != LYS_LIST) return true;
  for (const lysc_node* key = lysc_node_child(&schema); lysc_is_key(key);
       key = key->next, keys = keys->next) {
    if (keys == nullptr) return false;
    const Value value = read_value(modules, Encoding::kCbor, *key, *keys);
    if (!value.error.empty()) return false;
    const char quote = value.text.find('\'') == std::string::npos ? '\'' : '"';
    text += fmt::format("[{}={}{}{}]", key->name, quote, value.text, quote);
  }
  return true;
}

/// An instance-identifier comes as a SID, or as an array of a SID and keys.
bool instance_path(const Modules& modules, const DataNode& node, std::string& text) {
  const DataNode* first = node.kind == Kind::kArray ? node.first_child : &node;
  const lysc_node* target = first != nullptr ? modules.find_sid(sid_in(*first)) : nullptr;
  if (target == nullptr) return false;
  const DataNode* keys = node.kind == Kind::kArray ? first->next : nullptr;
  return append_path(modules, *target, keys, text) && keys == nullptr;
}

}  // namespace

bool cbor_value_as_text(const Modules& modules, const lysc_type& type, bool in_union, const DataNode& node,
                        std::string& text) {
  const std::uint8_t tag = union_tag(type.basetype);
  if (node.tag >= union_tag(LY_TYPE_BITS) && node.tag <= union_tag(LY_TYPE_INST) && node.tag != tag)
    return false;
  if (tag != 0 && node.kind == Kind::kText) {
    // Devices that send names as keys also send these by name, where the RFC has a number.
    text = node.text;
    return true;
  }
  if (tag != 0 && in_union && node.tag != tag) return false;
  switch (type.basetype) {
    case LY_TYPE_ENUM:
      text = enum_name(type, node.text);
      return node.kind == Kind::kInteger;
    case LY_TYPE_IDENT:
      text = identity_name(modules, node);
      return node.kind == Kind::kInteger;
    case LY_TYPE_BITS:
      return bit_names(type, node, text);
    case LY_TYPE_INST:
      return instance_path(modules, node, text);
    case LY_TYPE_BINARY:
      text = to_base64(node.text);
      return node.kind == Kind::kBytes;
    case LY_TYPE_EMPTY:
      return node.kind == Kind::kNull;
    default:
      text = node.text;
  }
  if (type.basetype == LY_TYPE_STRING) return node.kind == Kind::kText;
  if (type.basetype == LY_TYPE_BOOL) return node.kind == Kind::kBoolean;
  return node.kind == (type.basetype == LY_TYPE_DEC64 ? Kind::kDecimal : Kind::kInteger);
}

}  // namespace hello::notif::yang

#endif
