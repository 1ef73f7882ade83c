#pragma once

#include <string>

#include "notif/media_type.hpp"
#include "notif/yang/modules.hpp"

namespace hello::notif::yang {

/// The value of a leaf, or of one entry of a leaf-list.
struct Value {
  enum class Form : std::uint8_t { kString, kBare, kEmpty };

  Form form = Form::kString;  ///< How RFC 7951 writes it: in quotes, without them, or as `[null]`.
  std::string text;           ///< As RFC 7951 writes it, unescaped.
  std::string canonical;      ///< The same for values that are equal, however they were spelled.
  std::string error;          ///< Why it does not fit, or empty. Printable.
};

/// Checks `node` against the type of `leaf`, which is a leaf or a leaf-list.
Value read_value(const Modules& modules, Encoding encoding, const lysc_node& leaf, const DataNode& node);

/// Whether `node` is the value of an identityref leaf, and names a module that is not loaded.
bool is_foreign_identity(const Modules& modules, const lysc_node& leaf, const DataNode& node);

/// CBOR's own form of a value of `type` (RFC 9254) as the text that JSON would have. False if `node` is not
/// in such a form. `type` is no union or leafref.
bool cbor_value_as_text(const Modules& modules, const lysc_type& type, bool in_union, const DataNode& node,
                        std::string& text);

}  // namespace hello::notif::yang
