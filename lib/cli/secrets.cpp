#include "cli/secrets.hpp"

#include "base/text.hpp"

namespace hello {
namespace {

constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.[]%";
constexpr auto kNone = std::string_view::npos;

/// Reads a text from front to back, and copies or hides each part.
class Redactor {
 public:
  explicit Redactor(std::string_view text) : rest_(text) {}

  void copy(std::size_t size) {
    out_.text += rest_.substr(0, size);
    rest_.remove_prefix(std::min(size, rest_.size()));
  }

  void hide(std::size_t size) {
    out_.text += "***";
    out_.secrets.emplace_back(rest_.substr(0, size));
    rest_.remove_prefix(std::min(size, rest_.size()));
  }

  /// Reads a URL's credentials, which are hidden, and its host and port, which are no name and value.
  void read_authority() {
    const std::size_t at = rest_.substr(0, rest_.find_first_of("/ ")).rfind('@');
    if (at != kNone) {
      hide(at);
      copy(1);
    }
    copy(rest_.find_first_not_of(kNameCharacters));
  }

  /// Reads all that is left as free text.
  Redacted finish() {
    while (!rest_.empty()) {
      if (rest_.starts_with("://")) {
        copy(3);
        read_authority();
        continue;
      }
      if (rest_.starts_with('[')) copy(1);
      const std::string_view name = rest_.substr(0, rest_.find_first_not_of(kNameCharacters));
      copy(std::max<std::size_t>(name.size(), 1));
      if (!rest_.starts_with("://")) read_value(name);
    }
    return std::move(out_);
  }

 private:
  /// The same as `read_value`, for `<input name="csrf" value="x">` and `<meta name="csrf" content="x">`.
  bool read_html_value(std::string_view name) {
    for (const std::string_view link : {"\" value=\"", "\" content=\"", "' value='", "' content='"}) {
      if (!rest_.starts_with(link) || !is_secret_name(name)) continue;
      copy(link.size());
      if (!rest_.starts_with(link.back())) hide(rest_.find(link.back()));
      return true;
    }
    return false;
  }

  /// Hides the value that follows `name`, if there is one and the name is a secret's.
  void read_value(std::string_view name) {
    if (name.empty()) return;
    if (read_html_value(name)) return;
    const std::size_t sign = rest_.find_first_not_of("\"' ");
    const bool has_sign = sign != kNone && (rest_[sign] == '=' || rest_[sign] == ':');
    const bool is_flag = name.starts_with('-') && rest_.starts_with(' ');
    if (!(has_sign || is_flag) || !is_secret_name(name)) return;
    std::string ends = rest_.starts_with(':') ? "\"'\n" : "\"' &,;}\n";
    copy(rest_.find_first_not_of(' ', has_sign ? sign + 1 : 0));
    if (rest_.starts_with('"') || rest_.starts_with('\'')) {
      ends = rest_.substr(0, 1);
      copy(1);
    }
    // `{key}` is a study's placeholder for a file, and a dash starts the next flag.
    if (rest_.empty() || rest_.starts_with("{key}") || (!has_sign && rest_.starts_with('-'))) return;
    // In a form, `Password:` is a label.
    if (rest_.starts_with("</") || rest_.starts_with("<input") || rest_.starts_with("<br")) return;
    std::size_t size = 0;
    while (size < rest_.size() && ends.find(rest_[size]) == kNone) size += rest_[size] == '\\' ? 2 : 1;
    hide(size);
  }

  std::string_view rest_;
  Redacted out_;
};

}  // namespace

Redacted redact(std::string_view flag, std::string_view value) {
  const std::size_t colon = value.find(':');
  const std::string name(value.substr(0, colon));
  const std::string_view after_colon = colon == kNone ? value : value.substr(colon + 1);
  if (flag == "user") return {colon == kNone ? "***" : name + ":***", {std::string(after_colon)}};
  if (flag == "header" && is_secret_name(name)) return {name + ": ***", {std::string(trim(after_colon))}};
  Redactor redactor(value);
  if ((flag == "url" || flag == "proxy") && value.find("://") == kNone) redactor.read_authority();
  return redactor.finish();
}

std::string without_secrets(std::string_view text) {
  return Redactor(text).finish().text;
}

bool holds_secret(std::string_view text) {
  return without_secrets(text) != text;
}

void add_query_secrets(std::string_view target, std::vector<std::string>& secrets) {
  take_until(target, '?');
  for (std::string_view parameter : split(target, '&')) {
    if (!holds_secret(parameter)) continue;
    take_until(parameter, '=');
    secrets.emplace_back(parameter);
  }
}

void add_body_secret(std::string_view body, std::vector<std::string>& secrets) {
  const std::string_view start = body.substr(0, kSearchedForSecrets);
  if (holds_secret(start)) secrets.emplace_back(start);
}

std::string shown_value(std::string_view flag, std::string_view value) {
  return redact(flag, value).text;
}

void strike_out(std::string& text, const std::vector<std::string>& secrets) {
  text.resize(std::min<std::size_t>(text.size(), 1000));  // No report shows more.
  std::vector<bool> hidden(text.size());
  for (const std::string_view secret : secrets) {
    const std::size_t run = std::min<std::size_t>(secret.size(), 6);
    for (std::size_t at = 0; run >= 3 && at + run <= text.size(); ++at) {
      if (secret.find(std::string_view(text).substr(at, run)) == std::string_view::npos) continue;
      std::fill_n(hidden.begin() + static_cast<std::ptrdiff_t>(at), run, true);
    }
  }
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!hidden[at]) shown += text[at];
    if (hidden[at] && (at == 0 || !hidden[at - 1])) shown += "***";
  }
  text = shown;
}

}  // namespace hello
