#include "notif/cbor_numbers.hpp"
#include "notif/yang/data_tree.hpp"

namespace hello::notif::yang {
namespace {

using Kind = DataNode::Kind;

class CborTreeBuilder {
 public:
  CborTreeBuilder(DataTree& tree, const SidItems& sids, std::string_view body)
      : tree_(tree), sids_(sids), rest_(body) {}

  CborToken next() {
    CborToken token;
    take_cbor_token(rest_, token);
    return token;
  }

  /// Fills in `node`, whose name and SID are set.
  void read(CborToken token, DataNode& node, int depth) {
    for (; token.type == CborType::kTag; token = next())
      node.tag = token.number < 256 ? static_cast<std::uint8_t>(token.number) : 0;
    if (token.type == CborType::kMap) return map(token, node, depth);
    if (token.type == CborType::kArray) {
      if (node.tag != kDecimalFractionTag || !decimal(token, node)) array(token, node, depth);
    } else if (token.type == CborType::kText || token.type == CborType::kBytes) {
      node.kind = token.type == CborType::kText ? Kind::kText : Kind::kBytes;
      node.text = string(token);
      if (node.kind == Kind::kBytes && node.text.size() <= kLongestBignum &&
          (node.tag == kBignumTag || node.tag == kNegativeBignumTag)) {
        append_bignum(scratch(), node.text, node.tag == kNegativeBignumTag);
        set_from_scratch(node, Kind::kInteger);
      }
    } else {
      append_scalar(scratch(), token);
      const Kind other = token.type == CborType::kNull ? Kind::kNull : Kind::kFloat;
      set_from_scratch(node, is_integer(token)                  ? Kind::kInteger
                             : token.type == CborType::kBoolean ? Kind::kBoolean
                                                                : other);
    }
  }

 private:
  bool next_in(CborToken& container, CborToken& item) { return take_cbor_item(rest_, container, item); }

  std::string& scratch() {
    scratch_.clear();
    return scratch_;
  }

  void set_from_scratch(DataNode& node, Kind kind) {
    node.kind = kind;
    node.text = tree_.copy(scratch_);
  }

  std::string_view string(CborToken token) {
    if (!token.indefinite) return token.bytes;
    std::string whole;
    for (CborToken piece; next_in(token, piece);) whole += piece.bytes;
    return tree_.copy(whole);
  }

  bool decimal(const CborToken& list, DataNode& node) {
    CborToken exponent;
    CborToken mantissa;
    if (!take_decimal_fraction(rest_, list, exponent, mantissa)) return false;
    // A YANG decimal64 has no exponent, and at most 19 digits.
    const bool is_whole = exponent.type == CborType::kUnsigned && exponent.number < 19;
    append_decimal(scratch(), is_whole ? CborToken{.type = CborType::kUnsigned} : exponent, mantissa);
    if (is_whole) scratch_.append(exponent.number, '0');
    set_from_scratch(node, Kind::kDecimal);
    return true;
  }

  void array(CborToken list, DataNode& node, int depth) {
    node.kind = Kind::kArray;
    DataNode** link = &node.first_child;
    for (CborToken item; next_in(list, item); link = &(*link)->next) {
      *link = tree_.make(DataNode{.name = node.name, .sid = node.sid});
      read(item, **link, depth + 1);
    }
  }

  void map(CborToken pairs, DataNode& node, int depth) {
    node.kind = Kind::kObject;
    const Role role = depth == 0 ? Role::kDocument : depth == 1 ? Role::kEnvelope : Role::kOther;
    DataNode** link = &node.first_child;
    for (CborToken key; next_in(pairs, key); link = &(*link)->next) {
      DataNode& member = *(*link = tree_.make(DataNode{}));
      if (key.type == CborType::kText) {
        member.name = Name::of(string(key));
      } else {
        member.sid = key.type == CborType::kTag ? add_sid_delta(0, next()) : add_sid_delta(node.sid, key);
        member.name = name_of_sid(member.sid, role, node.sid, &sids_);
        if (member.name.local.empty()) member.name.local = tree_.copy(std::to_string(member.sid));
      }
      read(next(), member, depth + 1);
    }
  }

  DataTree& tree_;
  const SidItems& sids_;
  std::string_view rest_;
  std::string scratch_;
};

}  // namespace

const DataNode& DataTree::read_cbor(std::string_view body) {
  DataNode& root = *make(DataNode{});
  CborTreeBuilder builder(*this, vocabulary_.sids, body);
  builder.read(builder.next(), root, 0);
  return root;
}

}  // namespace hello::notif::yang
