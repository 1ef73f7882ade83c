// Finds the secrets in a text that may be of any format, and may be cut off.

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cli/secrets.hpp"

namespace hello {
namespace {

constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.[]%";
constexpr auto kNone = std::string_view::npos;

/// The size of `text` up to the first of `ends` that no backslash escapes.
std::size_t size_until(std::string_view text, std::string_view ends) {
  std::size_t size = 0;
  while (size < text.size() && ends.find(text[size]) == kNone) size += text[size] == '\\' ? 2 : 1;
  return std::min(size, text.size());
}

/// The size of a string's content, in JSON that is itself in a string, and so has `\"` for its quotes.
std::size_t size_until_escaped_quote(std::string_view text) {
  bool is_escaped = false;
  std::size_t size = 0;
  for (; size < text.size() && text[size] != '"'; size += text[size] == '\\' ? 2 : 1) {
    if (text.substr(size, 2) == "\\\"" && !is_escaped) break;
    is_escaped = !is_escaped && text.substr(size, 2) == "\\\\";
  }
  return std::min(size, text.size());
}

/// Reads a text from front to back.
class Search {
 public:
  Search(std::string_view text, Reach reach) : rest_(text), is_for_digest_(reach == Reach::kDigest) {}

  std::vector<std::string_view> run(bool starts_at_host) {
    if (starts_at_host) read_authority("/ ");
    for (char before = ' '; !rest_.empty();) {
      if (skip("://")) {
        read_authority(is_for_digest_ ? "/ " : "/ \"<>\n");
        continue;
      }
      skip("[");
      const std::string_view name = take(rest_.find_first_not_of(kNameCharacters));
      if (name.empty() && !rest_.empty()) note_separator(before = take(1).front());
      if (name.empty()) continue;
      if (!is_for_digest_) find_web_token(name);
      if (!rest_.starts_with("://") && !read_marked_up_value(name, before)) read_value(name);
    }
    return std::move(found_);
  }

 private:
  enum class Within { kText, kPath, kQuery };

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool skip(std::string_view expected) {
    return rest_.starts_with(expected) && !take(expected.size()).empty();
  }

  void hide(std::size_t size) { found_.push_back(take(size)); }

  void note_separator(char c) {
    if (c == '?') within_ = Within::kQuery;
    if (c == '/' && within_ == Within::kText) within_ = Within::kPath;
    if (c == '&' && within_ == Within::kPath) within_ = Within::kText;
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80 && within_ == Within::kPath) within_ = Within::kText;
    if (byte <= ' ' || c == '"' || c == '\'' || c == '<' || c == '>') within_ = Within::kText;
  }

  /// Reads a URL's credentials, and its host and port, which are no name and value.
  void read_authority(std::string_view ends) {
    if (const std::size_t at = rest_.substr(0, rest_.find_first_of(ends)).rfind('@'); at != kNone) {
      hide(at);
      take(1);
    }
    take(rest_.find_first_not_of(kNameCharacters));
  }

  void find_web_token(std::string_view word) {
    for (std::string_view token; !(token = web_token_in(word)).empty();) {
      found_.push_back(token);
      word.remove_prefix(static_cast<std::size_t>(token.data() + token.size() - word.data()));
    }
  }

  /// Hides the next `size` bytes if they are a secret under `name`. Otherwise they are searched as text.
  void judge(std::string_view name, std::size_t size, bool is_parameter = false) {
    const std::string_view value = rest_.substr(0, size);
    if (value != "***" && (is_parameter ? is_secret_parameter(name, value) : is_secret_field(name, value)))
      hide(size);
  }

  /// For `<input name="csrf" value="x">`, `<meta name="csrf" content="x">`, `<secret>x</secret>` and a field
  /// of a multipart body.
  bool read_marked_up_value(std::string_view name, char before) {
    for (const std::string_view link : {"\" value=\"", "\" content=\"", "' value='", "' content='"}) {
      if (!rest_.starts_with(link) || !is_secret_name(name)) continue;
      take(link.size());
      const std::size_t size = rest_.find(link.back());
      if (size != 0) is_for_digest_ ? hide(size) : judge(name, size);
      return true;
    }
    // SOAP's password element has a Type attribute before its text.
    if (!is_for_digest_ && rest_.starts_with(" Type=\"") && is_secret_name(name)) take(rest_.find('>'));
    if (is_for_digest_ || !(rest_.starts_with("\"\r") || rest_.starts_with('>')) || !may_name_secret(name))
      return false;
    if (skip("\"\r\n\r\n")) {
      judge(name, rest_.find("\r\n--"));
    } else if (skip("><![CDATA[")) {
      judge(name, rest_.find("]]>"));
    } else if ((before == '<' || before == ':') && skip(">")) {
      const std::size_t size = rest_.find('<');
      if (size == kNone ? rest_.find(' ') == kNone : rest_.substr(size).starts_with("</")) judge(name, size);
    } else {
      return false;
    }
    return true;
  }

  void read_value(std::string_view name) {
    if (!is_for_digest_ && iequals(name, "Bearer") && skip(" ")) {
      const std::size_t size = rest_.find_first_of(" \t\r\n\"'\\,;<)}");
      if (looks_random(rest_.substr(0, size))) hide(size);
      return;
    }
    const std::size_t sign_at = rest_.find_first_not_of(is_for_digest_ ? "\"' " : "\"' \\");
    const char sign =
        sign_at != kNone && (rest_[sign_at] == '=' || rest_[sign_at] == ':') ? rest_[sign_at] : ' ';
    const bool is_flag = name.starts_with('-');
    if (sign == ' ' && !(is_flag && rest_.starts_with(' '))) return;
    if (!(is_for_digest_ ? is_secret_name(name) : may_name_secret(name))) return;
    const bool is_like_header = rest_.starts_with(':');
    // In `/keys:list`, what follows is a verb.
    if (!is_for_digest_ && is_like_header && within_ == Within::kPath && !rest_.starts_with(": ")) return;
    const bool is_like_form = rest_.starts_with('=');
    take(rest_.find_first_not_of(' ', sign == ' ' ? 0 : sign_at + 1));
    if (is_for_digest_) return read_value_for_digest(sign, is_like_header);
    if (is_no_value(sign)) return;

    const bool is_parameter = is_flag || within_ != Within::kText;
    if (read_quoted(name, is_parameter)) return;
    if (is_like_form || is_flag) return judge(name, size_of_form_value(), is_parameter);
    if (skip("[")) return read_list(name);
    if (rest_.starts_with('{')) return;  // Its members have names of their own.
    judge(name, is_like_header ? size_of_header_value(name) : rest_.find_first_of(" \t\r\n,;&}]\"'"));
  }

  /// `{key}` is a study's placeholder, a dash starts the next flag, and in a page `Password:` is a label.
  bool is_no_value(char sign) const {
    return rest_.empty() || rest_.starts_with("{key}") || (sign == ' ' && rest_.starts_with('-')) ||
           rest_.starts_with("</") || rest_.starts_with("<input") || rest_.starts_with("<br");
  }

  void read_value_for_digest(char sign, bool is_like_header) {
    std::string_view ends = is_like_header ? "\"'\n" : "\"' &,;}\n";
    if (rest_.starts_with('"') || rest_.starts_with('\'')) ends = take(1);
    if (!is_no_value(sign)) hide(size_until(rest_, ends));
  }

  /// Returns false if no quote is next.
  bool read_quoted(std::string_view name, bool is_parameter) {
    const std::string_view quote = rest_.substr(0, rest_.starts_with('\\') ? 2 : 1);
    if (quote != "\"" && quote != "'" && quote != "\\\"") return false;
    take(quote.size());
    std::size_t size = quote.size() == 2 ? size_until_escaped_quote(rest_) : size_until(rest_, quote);
    if (size == rest_.size() && rest_.ends_with('\'')) --size;  // It closes an excerpt.
    const std::size_t known = found_.size();
    if (!rest_.starts_with("{key}")) judge(name, size, is_parameter);
    if (found_.size() > known) skip(quote);
    return true;
  }

  void read_list(std::string_view name) {
    for (std::size_t known = kNone; std::exchange(known, found_.size()) != found_.size();) {
      take(rest_.find_first_not_of(" \t\r\n,"));
      if (!read_quoted(name, false)) judge(name, rest_.find_first_of(" \t\r\n,[]{}\"'"));
    }
  }

  std::size_t size_of_form_value() const {
    std::string_view value = rest_.substr(0, size_until(rest_, within_ == Within::kQuery  ? " \t\r\n\"'<&"
                                                               : within_ == Within::kPath ? " \t\r\n\"'<&;/?"
                                                                                          : " \t\r\n\"'<&;"));
    // What closes the text around it is no part of it.
    if (value.size() < rest_.size() && rest_[value.size()] == '&') return value.size();
    while (value.ends_with(',') || (value.ends_with('}') && value.find('{') == kNone) ||
           (value.ends_with(')') && value.find('(') == kNone)) {
      value.remove_suffix(1);
    }
    return value.size();
  }

  /// To the end of its line, or of its member in `{token: x, user: y}`. Cookies and credentials may hold
  /// commas.
  std::size_t size_of_header_value(std::string_view name) const {
    const bool has_fields = to_lower(name).ends_with("authorization") || to_lower(name).ends_with("cookie");
    std::size_t size = 0;
    for (; size < rest_.size() && std::string_view("\"'\r\n<").find(rest_[size]) == kNone; ++size) {
      const std::string_view next = rest_.substr(size, 2);
      if (next == "\\\"" || (!has_fields && (next == ", " || next.starts_with('}')))) break;
    }
    return size;
  }

  std::string_view rest_;
  bool is_for_digest_;
  Within within_ = Within::kText;
  std::vector<std::string_view> found_;
};

}  // namespace

std::vector<std::string_view> secrets_in(std::string_view text, Reach reach, bool starts_at_host) {
  return Search(text, reach).run(starts_at_host);
}

}  // namespace hello
