#include "notif/readers.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "notif/cbor_numbers.hpp"
#include "notif/envelope.hpp"
#include "notif/json_text.hpp"

namespace hello::notif {
namespace {

class CborEnvelopeReader {
 public:
  CborEnvelopeReader(std::string_view body, CborKeys keys, const SidItems* sids, Wanted wanted,
                     Notification& out, std::string& scratch, MemoryAccount& account)
      : body_(body),
        keys_(keys),
        sids_(sids),
        envelope_(out, wanted.is_lenient),
        json_(wanted.payload ? &out.payload : nullptr),
        scratch_(scratch),
        account_(account) {}

  void run(bool is_notification) {
    try {
      if (json_ != nullptr) json_->clear();
      CborToken first;
      next(first);
      value(first, is_notification ? Role::kDocument : Role::kOther, 0, 0);
      token_at_ = body_.size() - rest_.size();
      if (!rest_.empty()) throw Refusal("malformed CBOR: more bytes follow the first item");
      if (is_notification) envelope_.finish();
    } catch (const Refusal& refusal) {
      throw Refusal(fmt::format("{}, at byte {}", refusal.what(), token_at_), refusal.kind());
    }
  }

 private:
  void next(CborToken& token) {
    token_at_ = body_.size() - rest_.size();
    take_cbor_token(rest_, token);
  }

  bool next_in(CborToken& container, CborToken& item) {
    if (container.indefinite || container.number > 0) token_at_ = body_.size() - rest_.size();
    return take_cbor_item(rest_, container, item);
  }

  void emit(char c) {
    if (json_ == nullptr) return;
    *json_ += c;
    account_.charge_output(*json_);
  }

  /// `reference` is the SID that integer keys are relative to.
  void value(CborToken& token, Role role, Sid reference, int depth) {
    // Most values are leaves that need only be well formed. This much is small enough to be inlined.
    if (json_ == nullptr && role == Role::kOther) {
      if (is_integer(token)) return;
      if (token.type == CborType::kText) return void(string(token));
    }
    any_value(token, role, reference, depth);
  }

  void any_value(CborToken& token, Role role, Sid reference, int depth) {
    std::uint64_t tag = 0;
    for (; token.type == CborType::kTag; next(token)) tag = token.number;

    if (token.type == CborType::kBreak) throw Refusal("malformed CBOR: a break stands where a value is due");
    if (token.type == CborType::kMap) return map(token, role, reference, depth + 1);
    if (token.type == CborType::kText) {
      const std::string_view text = string(token);
      if (role != Role::kOther) envelope_.text_value(role, text);
      if (json_ != nullptr) append_json_string(*json_, text, account_);
      return;
    }
    if (token.type == CborType::kArray) {
      const Role item_role = envelope_.array_value(role);
      if (depth == kMaxNesting) refuse_nesting();
      if (tag != kDecimalFractionTag || !decimal(token)) array(token, item_role, reference, depth + 1);
      return;
    }
    if (role != Role::kOther) {
      token.type == CborType::kUnsigned ? envelope_.unsigned_value(role, token.number)
                                        : envelope_.other_value(role);
    }
    if (token.type == CborType::kBytes) return byte_string(string(token), tag);
    if (json_ != nullptr) append_scalar(*json_, token);
  }

  void byte_string(std::string_view bytes, std::uint64_t tag) {
    if (json_ == nullptr) return;
    if ((tag == kBignumTag || tag == kNegativeBignumTag) && bytes.size() <= kLongestBignum) {
      return append_bignum(*json_, bytes, tag == kNegativeBignumTag);
    }
    emit('"');
    if (tag == kNegativeBignumTag) emit('~');  // As in RFC 8949, 6.1.
    account_.append(*json_, bytes, append_base64);
    emit('"');
  }

  /// The result lasts until the next call.
  std::string_view string(CborToken& token) {
    return token.indefinite ? joined_pieces(token) : checked(token);
  }

  static std::string_view checked(const CborToken& piece) {
    if (piece.type == CborType::kText && !is_utf8(piece.bytes)) {
      throw Refusal("malformed CBOR: a text string is not UTF-8");
    }
    return piece.bytes;
  }

  std::string_view joined_pieces(CborToken& token) {
    scratch_.clear();
    for (CborToken piece; next_in(token, piece);) {
      if (piece.type != token.type || piece.indefinite) {
        throw Refusal("malformed CBOR: a string of indefinite length holds something other than its pieces");
      }
      const std::size_t size = scratch_.size() + piece.bytes.size();
      if (size > scratch_.capacity()) account_.charge(size);
      scratch_ += checked(piece);
    }
    return scratch_;
  }

  /// Reads nothing and returns false unless the array is two integers.
  bool decimal(CborToken list) {
    CborToken exponent;
    CborToken mantissa;
    if (!take_decimal_fraction(rest_, list, exponent, mantissa)) return false;
    emit('"');
    if (json_ != nullptr) append_decimal(*json_, exponent, mantissa);
    emit('"');
    return true;
  }

  void array(CborToken& list, Role item_role, Sid reference, int depth) {
    emit('[');
    for (CborToken item; next_in(list, item); emit(',')) value(item, item_role, reference, depth);
    if (json_ != nullptr) close_json(*json_, ']');
  }

  void map(CborToken& pairs, Role role, Sid reference, int depth) {
    if (depth > kMaxNesting) refuse_nesting();
    envelope_.object_value(role);
    emit('{');
    for (CborToken key, item; next_in(pairs, key); emit(',')) {
      const Sid sid = key.type == CborType::kText ? 0 : sid_of(key, reference);
      const Role member = sid == 0 ? name_key(key, role) : sid_key(sid, role, reference);
      emit(':');
      next(item);
      value(item, member, sid, depth);
    }
    if (json_ != nullptr) close_json(*json_, '}');
  }

  Role name_key(CborToken& key, Role parent) {
    if (keys_ == CborKeys::kSids) throw Refusal("a key is a name, but the media type says id=sid");
    const std::string_view name = string(key);
    if (json_ != nullptr) append_json_string(*json_, name, account_);
    return Envelope::looks_into(parent) ? envelope_.member(parent, Name::of(name)) : Role::kOther;
  }

  Role sid_key(Sid sid, Role parent, Sid reference) {
    if (keys_ == CborKeys::kNames) throw Refusal("a key is a SID, but the media type says id=name");
    if (++sid_keys_ > kMaxNodes) refuse_node_count("SID keys");
    const fmt::format_int digits(sid);
    const std::string_view number(digits.data(), digits.size());
    if (json_ != nullptr) append_json_string(*json_, number);
    if (!Envelope::looks_into(parent)) return Role::kOther;
    const Name name = name_of_sid(sid, parent, reference, sids_);
    return envelope_.member(parent, name.local.empty() ? Name{{}, number} : name);
  }

  Sid sid_of(CborToken& key, Sid reference) {
    if (key.type == CborType::kTag && key.number == kAbsoluteSidTag) {
      next(key);
      reference = 0;
    }
    return add_sid_delta(reference, key);
  }

  std::string_view body_;
  std::string_view rest_ = body_;
  std::size_t token_at_ = 0;
  std::size_t sid_keys_ = 0;
  CborKeys keys_;
  const SidItems* sids_;
  Envelope envelope_;
  std::string* json_;  ///< Null when only checking.
  std::string& scratch_;
  MemoryAccount& account_;
};

}  // namespace

void read_cbor(std::string_view body, CborKeys keys, const SidItems* sids, Wanted wanted, Notification& out,
               std::string& scratch, MemoryAccount& account) {
  CborEnvelopeReader(body, keys, sids, wanted, out, scratch, account).run(wanted.envelope);
}

}  // namespace hello::notif
