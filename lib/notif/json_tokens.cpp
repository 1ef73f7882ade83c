#include "notif/json_tokens.hpp"

#include "base/text.hpp"

namespace hello::notif {
namespace {

/// With so few characters, and two digits of exponent, a number is within the range of a double.
constexpr std::ptrdiff_t kLongestNumber = 200;

/// Returns the end of the digits at `at`, or null if there are none.
const char* skip_digits(const char* at) {
  const char* start = at;
  while (*at >= '0' && *at <= '9') ++at;
  return at != start ? at : nullptr;
}

/// Returns the end of the number at `start`, or null if it is malformed or might be too large.
const char* skip_number(const char* start) {
  const char* at = *start == '-' ? start + 1 : start;
  at = *at == '0' ? at + 1 : skip_digits(at);
  if (at != nullptr && *at == '.') at = skip_digits(at + 1);
  if (at != nullptr && (*at == 'e' || *at == 'E')) {
    const char* exponent = at[1] == '+' || at[1] == '-' ? at + 2 : at + 1;
    at = skip_digits(exponent);
    if (at != nullptr && at - exponent > 2) return nullptr;
  }
  return at != nullptr && at - start <= kLongestNumber ? at : nullptr;
}

/// Each method takes the first token of a value, and returns the token after the value, or null to give up.
class Checker {
 public:
  using Token = const std::uint32_t*;

  Checker(const char* text, Envelope& envelope) : text_(text), envelope_(envelope) {}

  Token value(Token token, Role role, int depth) {
    // Most values are strings that the envelope does not look at. This much is small enough to be inlined.
    return role == Role::kOther && is(token, '"') ? token + 1 : any_value(token, role, depth);
  }

 private:
  bool is(Token token, char first) const { return text_[*token] == first; }
  std::string_view spelling(Token token) const { return trim({text_ + token[0], text_ + token[1]}); }

  std::string_view unquoted(Token token) const {
    const std::string_view quoted = spelling(token);
    return quoted.substr(1, quoted.size() - 2);
  }

  bool is_number_or_literal(Token token) const {
    if (is(token, '\0')) return false;  // No token follows the end of the text.
    const char* number_end = skip_number(text_ + *token);
    if (number_end == text_ + token[1]) return true;
    const std::string_view word = spelling(token);
    return number_end == word.data() + word.size() || word == "true" || word == "false" || word == "null";
  }

  Token any_value(Token token, Role role, int depth) {
    if (is(token, '{')) return object(token, role, depth + 1);
    if (is(token, '[')) return array(token, role, depth + 1);
    if (role != Role::kOther) return envelope_scalar(token, role);
    return is_number_or_literal(token) ? token + 1 : nullptr;
  }

  Token envelope_scalar(Token token, Role role) {
    if (is(token, '"')) {
      envelope_.text_value(role, unquoted(token));
      return token + 1;
    }
    const auto number = is_number_or_literal(token) ? to_unsigned(spelling(token)) : std::nullopt;
    if (!number) return nullptr;
    envelope_.unsigned_value(role, *number);
    return token + 1;
  }

  Token object(Token token, Role role, int depth) {
    if (depth > kMaxNesting) return nullptr;
    if (role != Role::kOther) envelope_.object_value(role);
    if (is(token + 1, '}')) return token + 2;
    do {
      const Token key = token + 1;
      if (!is(key, '"') || !is(key + 1, ':')) return nullptr;
      const Role member =
          Envelope::looks_into(role) ? envelope_.member(role, Name::of(unquoted(key))) : Role::kOther;
      token = value(key + 2, member, depth);
    } while (token != nullptr && is(token, ','));
    return token != nullptr && is(token, '}') ? token + 1 : nullptr;
  }

  Token array(Token token, Role role, int depth) {
    if (depth > kMaxNesting) return nullptr;
    const Role item_role = envelope_.array_value(role);
    if (is(token + 1, ']')) return token + 2;
    do {
      token = value(token + 1, item_role, depth);
    } while (token != nullptr && is(token, ','));
    return token != nullptr && is(token, ']') ? token + 1 : nullptr;
  }

  const char* const text_;
  Envelope& envelope_;
};

}  // namespace

bool check_json_tokens(std::string_view text, std::span<const std::uint32_t> starts, Role role,
                       Envelope& envelope) {
  return Checker(text.data(), envelope).value(starts.data(), role, 0) == &starts.back();
}

}  // namespace hello::notif
