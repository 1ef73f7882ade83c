#include "notif/cbor_reader.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "notif/cbor_tokens.hpp"
#include "notif/envelope.hpp"
#include "notif/json_reader.hpp"
#include "notif/json_text.hpp"

namespace hello::notif {
namespace {

using Sid = std::int64_t;

constexpr std::uint64_t kDecimalFractionTag = 4;
constexpr std::uint64_t kAbsoluteSidTag = 47;
constexpr std::uint64_t kMaxFractionDigits = 18;

// IANA has assigned no SIDs to the envelopes. These are the ones that the drafts' examples use.
constexpr Sid kNotificationSid = 2601;
constexpr Sid kEnvelopeSid = 2957;

Name root_name(Sid sid) {
  if (sid == kNotificationSid || sid == 2600 || sid == 2551) return {kNotifModule, "notification"};
  if (sid == kEnvelopeSid || sid == 2958) return {"ietf-yp-notification", "envelope"};
  return {};
}

/// `root` is the SID of the envelope's root, or 0 if the root has a name.
Name header_name(Sid root, Sid sid) {
  if (root == 0) root = sid < kEnvelopeSid ? kNotificationSid : kEnvelopeSid;
  const Sid delta = sid - root;
  if (root < kEnvelopeSid) return delta == 1 ? Name{{}, "eventTime"} : Name{};
  constexpr std::array<std::string_view, 4> kMembers = {"contents", "event-time", "hostname",
                                                        "sequence-number"};
  return delta >= 1 && delta <= 4 ? Name{{}, kMembers[delta - 1]} : Name{};
}

bool is_integer(const CborToken& token) {
  return token.type == CborType::kUnsigned || token.type == CborType::kNegative;
}

void append_integer(std::string& out, const CborToken& token) {
  const bool negative = token.type == CborType::kNegative;
  if (negative) out += '-';
  if (negative && token.number == UINT64_MAX) {
    out += "18446744073709551616";
  } else {
    const fmt::format_int digits(token.number + (negative ? 1 : 0));
    out.append(digits.data(), digits.size());
  }
}

/// Writes a decimal fraction as RFC 7951 writes a decimal64.
void append_decimal(std::string& out, const CborToken& exponent, const CborToken& mantissa) {
  out += '"';
  const std::size_t first_digit = out.size() + (mantissa.type == CborType::kNegative ? 1 : 0);
  append_integer(out, mantissa);
  if (exponent.type == CborType::kNegative && exponent.number < kMaxFractionDigits) {
    const std::size_t places = exponent.number + 1;
    const std::size_t digits = out.size() - first_digit;
    if (digits <= places) out.insert(first_digit, places + 1 - digits, '0');
    out.insert(out.size() - places, 1, '.');
  } else if (exponent.number != 0) {
    out += 'e';
    append_integer(out, exponent);
  }
  out += '"';
}

void append_scalar(std::string& out, const CborToken& token) {
  if (is_integer(token)) {
    append_integer(out, token);
  } else if (token.type == CborType::kBoolean) {
    out += token.number != 0 ? "true" : "false";
  } else if (token.type == CborType::kNull || !std::isfinite(token.real)) {
    out += "null";
  } else if (token.type == CborType::kFloat) {
    fmt::format_to(std::back_inserter(out), "{}", static_cast<float>(token.real));
  } else {
    fmt::format_to(std::back_inserter(out), "{}", token.real);
  }
}

class Reader {
 public:
  Reader(std::string_view body, CborKeys keys, Wanted wanted, Notification& out, std::string& scratch,
         MemoryAccount& account)
      : body_(body),
        keys_(keys),
        envelope_(out),
        json_(wanted.payload ? &out.payload : nullptr),
        scratch_(scratch),
        account_(account) {}

  void run(bool is_notification) {
    try {
      if (json_ != nullptr) json_->clear();
      value(next(), is_notification ? Role::kDocument : Role::kOther, 0, 0);
      token_at_ = body_.size() - rest_.size();
      if (!rest_.empty()) throw Refusal("malformed CBOR: more bytes follow the first item");
      if (is_notification) envelope_.finish();
    } catch (const Refusal& refusal) {
      throw Refusal(fmt::format("{}, at byte {}", refusal.what(), token_at_), refusal.kind());
    }
  }

 private:
  CborToken next() {
    token_at_ = body_.size() - rest_.size();
    return take_cbor_token(rest_);
  }

  /// Reads the first token of the next item or pair, unless `container` has ended.
  bool next_in(CborToken& container, CborToken& item) {
    if (!container.indefinite && container.number-- == 0) return false;
    item = next();
    return !container.indefinite || item.type != CborType::kBreak;
  }

  void emit(char c) {
    if (json_ == nullptr) return;
    *json_ += c;
    account_.charge_output(*json_);
  }

  /// `reference` is the SID that integer keys are relative to.
  void value(CborToken token, Role role, Sid reference, int depth) {
    bool is_decimal = false;
    for (; token.type == CborType::kTag; token = next()) is_decimal = token.number == kDecimalFractionTag;

    if (token.type == CborType::kBreak) throw Refusal("malformed CBOR: a break stands where a value is due");
    if (token.type == CborType::kMap) return map(token, role, reference, depth + 1);
    if (token.type == CborType::kText) {
      const std::string_view text = string(token);
      if (role != Role::kOther) envelope_.text_value(role, text);
      if (json_ != nullptr) append_json_string(*json_, text, account_);
      return;
    }
    if (role != Role::kOther) envelope_.other_value(role);
    if (token.type == CborType::kArray) {
      if (depth == kMaxNesting) refuse_nesting();
      if (!is_decimal || !decimal(token)) array(token, reference, depth + 1);
    } else if (token.type == CborType::kBytes) {
      const std::string_view bytes = string(token);
      emit('"');
      if (json_ != nullptr) account_.append(*json_, bytes, append_base64);
      emit('"');
    } else if (json_ != nullptr) {
      append_scalar(*json_, token);
    }
  }

  /// The result lasts until the next call.
  std::string_view string(CborToken token) {
    const auto checked = [&](const CborToken& piece) {
      if (piece.type == CborType::kText && !is_utf8(piece.bytes)) {
        throw Refusal("malformed CBOR: a text string is not UTF-8");
      }
      return piece.bytes;
    };
    if (!token.indefinite) return checked(token);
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
    const std::string_view start = rest_;
    CborToken exponent;
    CborToken mantissa;
    CborToken surplus;
    if (next_in(list, exponent) && is_integer(exponent) && next_in(list, mantissa) && is_integer(mantissa) &&
        !next_in(list, surplus)) {
      if (json_ != nullptr) append_decimal(*json_, exponent, mantissa);
      return true;
    }
    rest_ = start;
    return false;
  }

  void array(CborToken list, Sid reference, int depth) {
    emit('[');
    for (CborToken item; next_in(list, item); emit(',')) value(item, Role::kOther, reference, depth);
    if (json_ != nullptr) close_json(*json_, ']');
  }

  void map(CborToken pairs, Role role, Sid reference, int depth) {
    if (depth > kMaxNesting) refuse_nesting();
    envelope_.object_value(role);
    emit('{');
    for (CborToken key; next_in(pairs, key); emit(',')) {
      const Sid sid = key.type == CborType::kText ? 0 : sid_of(key, reference);
      const Role member = sid == 0 ? name_key(key, role) : sid_key(sid, role, reference);
      emit(':');
      value(next(), member, sid, depth);
    }
    if (json_ != nullptr) close_json(*json_, '}');
  }

  Role name_key(const CborToken& key, Role parent) {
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
    Name name;
    if (parent == Role::kDocument) name = root_name(sid);
    if (parent == Role::kEnvelope) name = header_name(reference, sid);
    return envelope_.member(parent, name.local.empty() ? Name{{}, number} : name);
  }

  Sid sid_of(CborToken key, Sid reference) {
    if (key.type == CborType::kTag && key.number == kAbsoluteSidTag) {
      key = next();
      reference = 0;
    }
    if (!is_integer(key)) throw Refusal("a CBOR map key is neither a name nor a SID");
    Sid sid = 0;
    const bool overflows = key.type == CborType::kUnsigned
                               ? __builtin_add_overflow(reference, key.number, &sid)
                               : __builtin_sub_overflow(reference - 1, key.number, &sid);
    if (overflows || sid <= 0) throw Refusal("a key gives a SID outside 1 to 2^63 - 1");
    return sid;
  }

  std::string_view body_;
  std::string_view rest_ = body_;
  std::size_t token_at_ = 0;
  std::size_t sid_keys_ = 0;
  CborKeys keys_;
  Envelope envelope_;
  std::string* json_;  ///< Null when only checking.
  std::string& scratch_;
  MemoryAccount& account_;
};

}  // namespace

void read_cbor(std::string_view body, CborKeys keys, Wanted wanted, Notification& out, std::string& scratch,
               MemoryAccount& account) {
  Reader(body, keys, wanted, out, scratch, account).run(wanted.envelope);
}

}  // namespace hello::notif
