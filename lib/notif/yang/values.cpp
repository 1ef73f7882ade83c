#if HELLO_WITH_YANG

#include "notif/yang/values.hpp"

#include <fmt/format.h>
#include <libyang/plugins_types.h>

#include <algorithm>
#include <cstddef>

#include "base/text.hpp"

namespace hello::notif::yang {
namespace {

using Kind = DataNode::Kind;

/// libyang takes time by the square of a path's length.
constexpr std::size_t kLongestPath = 16 * kKiB;

Value::Form form_of(LY_DATA_TYPE type) {
  switch (type) {
    case LY_TYPE_INT8:
    case LY_TYPE_INT16:
    case LY_TYPE_INT32:
    case LY_TYPE_UINT8:
    case LY_TYPE_UINT16:
    case LY_TYPE_UINT32:
    case LY_TYPE_BOOL:
      return Value::Form::kBare;
    case LY_TYPE_EMPTY:
      return Value::Form::kEmpty;
    default:
      return Value::Form::kString;
  }
}

std::string_view json_form(LY_DATA_TYPE type) {
  if (type == LY_TYPE_BOOL) return "true or false";
  if (type == LY_TYPE_EMPTY) return "[null]";
  return form_of(type) == Value::Form::kBare ? "a whole number without quotes" : "in quotes";
}

/// An XML value's prefixes, as one of libyang's sized arrays.
struct Prefixes {
  Prefixes(const Modules& modules, const DataNode& node) {
    for (const XmlPrefix* one = node.prefixes; one != nullptr && count < std::size(entries);
         one = one->next) {
      const lys_module* module = one->is_foreign ? nullptr : modules.find_module(one->module);
      if (module != nullptr) entries[count++] = {const_cast<char*>(one->prefix), module};
    }
  }

  LY_ARRAY_COUNT_TYPE count = 0;
  lysc_prefix entries[40];
};
static_assert(offsetof(Prefixes, entries) == sizeof(LY_ARRAY_COUNT_TYPE));

class ValueReader {
 public:
  ValueReader(const Modules& modules, Encoding encoding, const lysc_node& leaf, const DataNode& node)
      : modules_(modules), encoding_(encoding), leaf_(leaf), node_(node) {}

  /// Unions are taken apart here, because what counts as a member's form depends on the encoding.
  Value read(const lysc_type& type, bool in_union) const {
    if (type.basetype == LY_TYPE_LEAFREF) {
      return read(*reinterpret_cast<const lysc_type_leafref&>(type).realtype, in_union);
    }
    if (type.basetype == LY_TYPE_UNION) {
      for (const lysc_type* member : items(reinterpret_cast<const lysc_type_union&>(type).types)) {
        Value value = read(*member, true);
        if (value.error.empty()) return value;
      }
      return {.error = fmt::format("\"{}\" fits no type of the union", printable(node_.text, 80))};
    }
    Value value{.form = form_of(type.basetype)};
    if (extract_text(type, in_union, value.text)) {
      check(type, value);
    } else if (encoding_ == Encoding::kJson) {
      value.error = fmt::format("in JSON, a value of the type {} must be {}", type_name(type.basetype),
                                json_form(type.basetype));
    } else {
      value.error = fmt::format("the value is not in the form that {} has for the type {}",
                                name_of(encoding_), type_name(type.basetype));
    }
    return value;
  }

 private:
  static std::string_view type_name(LY_DATA_TYPE type) {
    // In the order of LY_DATA_TYPE.
    constexpr std::string_view kNames[] = {
        "unknown", "binary",  "uint8",     "uint16", "uint32",      "uint64",      "string",
        "bits",    "boolean", "decimal64", "empty",  "enumeration", "identityref", "instance-identifier",
        "leafref", "union",   "int8",      "int16",  "int32",       "int64"};
    static_assert(std::size(kNames) == LY_TYPE_INT64 + 1);
    return kNames[type];
  }

  bool extract_text(const lysc_type& type, bool in_union, std::string& text) const {
    if (encoding_ == Encoding::kCbor) return cbor_value_as_text(modules_, type, in_union, node_, text);
    if (encoding_ == Encoding::kXml) {
      // White space is part of a string, and only of a string.
      text = type.basetype == LY_TYPE_STRING ? node_.text : trim(node_.text);
      return node_.first_child == nullptr;
    }
    const Value::Form form = form_of(type.basetype);
    if (form == Value::Form::kEmpty) {
      const DataNode* item = node_.first_child;
      return node_.kind == Kind::kArray && item != nullptr && item->kind == Kind::kNull &&
             item->next == nullptr;
    }
    text = node_.text;
    if (form == Value::Form::kString) return node_.kind == Kind::kText;
    return node_.kind == (type.basetype == LY_TYPE_BOOL ? Kind::kBoolean : Kind::kInteger);
  }

  void check(const lysc_type& type, Value& value) const {
    const auto is_forbidden = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; };
    const std::string_view plugin = type.plugin->id;
    const bool is_path =
        plugin.find("xpath") != plugin.npos || plugin.find("instance-identifier") != plugin.npos;
    if (std::ranges::any_of(value.text, is_forbidden)) {
      value.error = fmt::format("\"{}\" has a control character", printable(value.text, 80));
    } else if (is_path && value.text.size() > kLongestPath) {
      value.error = "the path is longer than the limit of " + format_size(kLongestPath);
    } else if (store(type, value) && (type.basetype != LY_TYPE_STRING || is_path)) {
      // A string stays as it was sent: libyang would move a time into the collector's own zone.
      value.text = value.canonical;
    }
  }

  /// Has libyang's plug-in for the type read the text. Sets `canonical` or `error`.
  bool store(const lysc_type& type, Value& value) const {
    const ly_ctx* context = modules_.context().get();
    Prefixes prefixes(modules_, node_);
    const bool is_xml = encoding_ == Encoding::kXml;
    lyd_value stored{};
    ly_err_item* error = nullptr;
    const LY_ERR status = type.plugin->store(context, &type, value.text.c_str(), value.text.size(), 0,
                                             is_xml ? LY_VALUE_SCHEMA_RESOLVED : LY_VALUE_JSON,
                                             is_xml ? prefixes.entries : nullptr, LYD_HINT_DATA, &leaf_,
                                             &stored, nullptr, &error);
    // LY_EINCOMPLETE: only the target of a reference is unchecked.
    if (status != LY_SUCCESS && status != LY_EINCOMPLETE) {
      value.error =
          error != nullptr && error->msg != nullptr ? printable(error->msg, 300) : "the value is not valid";
      ly_err_free(error);
      modules_.context().forget_errors();
      return false;
    }
    ly_bool is_allocated = 0;
    const void* printed =
        type.plugin->print(context, &stored, LY_VALUE_JSON, nullptr, &is_allocated, nullptr);
    value.canonical = printed != nullptr ? static_cast<const char*>(printed) : value.text;
    if (is_allocated != 0) std::free(const_cast<void*>(printed));
    type.plugin->free(context, &stored);
    return true;
  }

  const Modules& modules_;
  Encoding encoding_;
  const lysc_node& leaf_;
  const DataNode& node_;
};

}  // namespace

Value read_value(const Modules& modules, Encoding encoding, const lysc_node& leaf, const DataNode& node) {
  return ValueReader(modules, encoding, leaf, node).read(type_of(leaf), false);
}

bool is_foreign_identity(const Modules& modules, const lysc_node& leaf, const DataNode& node) {
  if (leaf.nodetype != LYS_LEAF || type_of(leaf).basetype != LY_TYPE_IDENT) return false;
  const std::string_view prefix = Name::of(trim(node.text)).module;
  if (node.kind == Kind::kText) return !prefix.empty() && modules.find_module(prefix) == nullptr;
  const XmlPrefix* known = node.find_prefix(prefix);
  return known != nullptr && known->is_foreign;
}

}  // namespace hello::notif::yang

#endif
