// Hides known secrets wherever a text quotes them.

#include <algorithm>
#include <charconv>
#include <set>

#include "base/text.hpp"
#include "cli/secrets.hpp"

namespace hello {
namespace {

/// Anything shorter turns up by chance, so it counts only as a whole word, and not as a part of a secret.
constexpr std::size_t kDistinctSize = 6;

struct Character {
  char value;
  std::size_t size;  ///< Of its spelling.
};

/// The character that a URL's or JSON's escape at the start of `text` stands for, or else the first one.
Character unescaped(std::string_view text) {
  const std::size_t prefix = text.starts_with('%') ? 1 : text.starts_with("\\u00") ? 4 : 0;
  if (unsigned code = 0; prefix > 0 && text.size() >= prefix + 2) {
    const char* digits = text.data() + prefix;
    if (std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2)
      return {static_cast<char>(code), prefix + 2};
  }
  if (text.size() > 1 && text[0] == '\\') return {text[1] == 'n' ? '\n' : text[1], 2};
  return {text[0] == '+' ? ' ' : text[0], 1};
}

/// A text with its escapes undone, so that one search finds every spelling of a secret.
struct Plain {
  Plain(std::string_view written, bool undoes_escapes) {
    for (std::size_t at = 0; at < written.size();) {
      const Character next = undoes_escapes ? unescaped(written.substr(at)) : Character{written[at], 1};
      text += next.value;
      starts.push_back(at);
      at += next.size;
    }
    starts.push_back(written.size());
  }

  std::string text;
  std::vector<std::size_t> starts;  ///< Where each character, and the end, is in the written text.
};

/// The secrets, and the parts of them that a server may quote alone.
std::set<std::string> forms_of(const std::vector<std::string>& secrets) {
  std::set<std::string> forms;
  const auto add = [&](std::string_view form, std::size_t least_size) {
    if (form.size() < least_size) return;
    forms.emplace(form);
    forms.insert(Plain(form, true).text);
  };
  for (const std::string& secret : secrets) {
    add(secret, 3);
    std::string_view token = secret;
    const std::string_view scheme = take_until(token, ' ');
    if (token.find(' ') == std::string_view::npos) add(token, 3);
    if (iequals(scheme, "Basic")) {
      const std::string pair = from_base64(token).value_or("");
      add(std::string_view(pair).substr(pair.find(':') + 1), 3);
    }
    for (std::string_view cookie : split(secret, ';')) {
      take_until(cookie, '=');
      add(cookie, kDistinctSize);
    }
  }
  return forms;
}

bool is_in_word(std::string_view text, std::size_t at) {
  const char c = at < text.size() ? to_lower(text[at]) : ' ';
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

/// Excerpts stand in single quotes, and servers shorten a token with dots or stars.
bool is_cut_before(std::string_view rest) {
  return rest.empty() || rest == "\"" || rest.starts_with('\'') || rest.starts_with("..") ||
         rest.starts_with('*') || rest.starts_with("…");
}

void mark(const Plain& plain, std::string_view secret, std::vector<bool>& hidden) {
  const std::string_view text = plain.text;
  const auto mark_if_quoted = [&](std::size_t at, std::string_view part) {
    const auto size =
        static_cast<std::size_t>(std::ranges::mismatch(part, text.substr(at)).in1 - part.begin());
    const std::string_view rest = text.substr(at + size);
    // Before `":` it is a member's name.
    if (rest.starts_with("\":") || (size < part.size() && !is_cut_before(rest))) return;
    if (size < kDistinctSize && (is_in_word(text, at - 1) || is_in_word(rest, 0))) return;
    std::fill(hidden.begin() + static_cast<std::ptrdiff_t>(plain.starts[at]),
              hidden.begin() + static_cast<std::ptrdiff_t>(plain.starts[at + size]), true);
  };
  const std::string_view start = secret.substr(0, kDistinctSize);
  for (std::size_t at = 0; (at = text.find(start, at)) != std::string_view::npos; ++at)
    mark_if_quoted(at, secret);
  // An excerpt may also begin inside the secret.
  for (std::size_t at = 0; at + kDistinctSize <= text.size();
       at = std::min(text.find('\'', at), text.size()) + 1) {
    const std::size_t inside = secret.find(text.substr(at, kDistinctSize));
    if (inside != std::string_view::npos) mark_if_quoted(at, secret.substr(inside));
  }
}

}  // namespace

void strike_out(std::string& text, const std::vector<std::string>& secrets) {
  if (secrets.empty()) return;
  const std::set<std::string> forms = forms_of(secrets);
  std::vector<bool> hidden(text.size());
  for (const bool undoes_escapes : {false, true}) {
    const Plain plain(text, undoes_escapes);
    for (const std::string& form : forms) mark(plain, form, hidden);
  }
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!hidden[at]) shown += text[at];
    if (hidden[at] && (at == 0 || !hidden[at - 1])) shown += "***";
  }
  text = shown;
}

}  // namespace hello
