#include "import/shell_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <optional>
#include <utility>

#include "base/errors.hpp"
#include "base/regex.hpp"
#include "base/text.hpp"

namespace hello::load::import {
namespace {

constexpr std::string_view kNameCharacters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";

class Splitter {
 public:
  explicit Splitter(std::string_view text) : rest_(text) {}

  std::vector<ShellCommand> split_as_bash() {
    while (!rest_.empty()) {
      if (skip_continuation('\\')) continue;
      const char c = take();
      if (c == '#' && !word_) {
        rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      } else if (c == '\'') {
        read_quoted('\'', [&](char inner) { word() += inner; });
      } else if (c == '"') {
        read_quoted('"', [&](char inner) { read_in_double_quotes(inner); });
      } else if (c == '$' && skip("'")) {
        read_quoted('\'', [&](char inner) { inner == '\\' ? read_c_escape() : void(word() += inner); });
      } else if (c == '\\' && !rest_.empty()) {
        word() += take();
      } else if (!ends_word(c)) {
        expand(c);
      }
    }
    end_command();
    return std::move(commands_);
  }

  /// Browsers have quoted for cmd in three ways. Two of them do not survive cmd itself, so each word is read
  /// as its browser meant it.
  std::vector<ShellCommand> split_as_cmd() {
    static const Regex kCaretsInPlainQuotes(
        R"(\A"(?:[\w\s:=+~'/.,?;()*`&-]|\^%\^?|\^[^\w\s:=+~'/.,?;()*`-])*"(?:\s|\z))");
    while (!rest_.empty()) {
      if (word_ && rest_.starts_with("^\n") && read_line_breaks()) continue;
      if (skip_continuation('^')) continue;
      if (!word_ && rest_.starts_with('"') && kCaretsInPlainQuotes.occurs_in(rest_)) {
        take();
        read_with_carets();
      } else if (skip("^\"")) {
        read_with_carets();
      } else if (skip("\"")) {
        read_with_doubled_quotes();
      } else if (const char c = take();
                 (c == '^' && !rest_.empty()) || (c == '\\' && rest_.starts_with('"'))) {
        word() += take();
      } else if (c == '\'' && !word_) {
        fail(line_, "this has the quotes of both cmd and bash; write all of it for one of them");
      } else if (c == ';' || !ends_word(c)) {
        add_for_cmd(c);
      }
    }
    end_command();
    return std::move(commands_);
  }

 private:
  [[noreturn]] static void fail(std::size_t line, std::string_view cause) {
    throw UsageError(fmt::format("line {}: {}", line, cause));
  }

  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    line_ += c == '\n' ? 1 : 0;
    return c;
  }

  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    for (std::size_t i = 0; i < text.size(); ++i) take();
    return true;
  }

  /// Pasting often leaves blanks between the mark and the line's end.
  bool skip_continuation(char mark) {
    const std::size_t end = rest_.find_first_not_of(" \t", 1);
    return rest_[0] == mark && end != std::string_view::npos && rest_[end] == '\n' &&
           skip(rest_.substr(0, end + 1));
  }

  /// The word being read, which begins here if there is none.
  std::string& word() {
    if (!word_) word_ = ShellWord{"", line_};
    return word_->text;
  }

  void end_word() {
    if (word_ && !is_redirection_ && !is_piped_) command_.push_back(std::move(*word_));
    if (word_) is_redirection_ = false;
    word_.reset();
  }

  void end_command() {
    end_word();
    if (!command_.empty()) commands_.push_back(std::exchange(command_, {}));
    is_redirection_ = is_piped_ = false;
  }

  /// Acts on a blank or an operator outside quotes. False for any other character.
  bool ends_word(char c) {
    if (c == '<') fail(line_, "input from < cannot be imported; name the file, as in --data-binary @file");
    if (c == '&' && word_ && !rest_.empty() && kNameCharacters.find(rest_[0]) != std::string_view::npos)
      fail(line_, "a shell ends the command at this &; put the URL or the data in quotes");
    if (c == '\n' || c == ';' || c == '&') {
      end_command();
    } else if (c == '>') {
      if (word_ && to_unsigned(word_->text)) word_.reset();
      end_word();
      is_redirection_ = true;
      skip("&");
    } else if (c == ' ' || c == '\t' || c == '|') {
      end_word();
      is_piped_ = is_piped_ || c == '|';
    } else {
      return false;
    }
    return true;
  }

  template <typename Read>
  void read_quoted(char quote, const Read& read) {
    const std::size_t first_line = line_;
    word();
    while (!skip({&quote, 1})) {
      if (rest_.empty()) fail(first_line, "a quote is not closed");
      read(take());
    }
  }

  void read_in_double_quotes(char c) {
    if (c != '\\') return expand(c);
    if (!skip("\n")) word() += rest_.substr(0, 1).find_first_of("$`\"\\") == 0 ? take() : c;
  }

  /// Adds a character that is outside single quotes.
  void expand(char c) {
    if (c == '`' || (c == '$' && rest_.starts_with('(')))
      fail(line_, "nothing is run here, so replace `...` or $(...) with its result, or with a $VARIABLE");
    const bool has_braces = c == '$' && skip("{");
    const std::string_view name = c == '$' ? rest_.substr(0, rest_.find_first_not_of(kNameCharacters)) : "";
    skip(name);
    if (has_braces && (name.empty() || !skip("}"))) fail(line_, "write a variable as $NAME or ${NAME}");
    word() += name.empty() ? std::string(1, c) : fmt::format("{0}{1}{0}", kVariableMark, name);
  }

  /// `^"a ^\^"b^\^" 5^%^ ^"`: cmd takes out the carets, and then curl's start-up code the backslashes.
  void read_with_carets() {
    const std::size_t first_line = line_;
    word();
    for (bool is_escaped = false;;) {
      if (rest_.empty() || rest_.front() == '\n') fail(first_line, "a quote is not closed");
      const bool has_caret = rest_.size() > 1 && skip("^");
      if (has_caret && rest_.starts_with("\n\n")) take();
      const char c = take();
      if (std::exchange(is_escaped, false)) {
        if (std::string_view("\\\"$`").find(c) == std::string_view::npos) word() += '\\';
        word() += c;
      } else if (c == '"') {
        return;
      } else if (c == '\\') {
        is_escaped = true;
      } else {
        has_caret ? void(word() += c) : add_for_cmd(c);
      }
    }
  }

  /// `"a ""b"" 5"%""`, or `\"` as people write it. Firefox also put a backtick before `$` and a backtick.
  void read_with_doubled_quotes() {
    word();
    for (;;) {
      if (rest_.empty() || rest_.front() == '\n') fail(line_, "a quote is not closed");
      const char c = take();
      if (c == '"' && !rest_.starts_with('"')) return;
      const std::string_view escaped = c == '"' ? "\"" : c == '\\' ? "\"\\" : c == '`' ? "$`" : "";
      rest_.substr(0, 1).find_first_of(escaped) == 0 ? void(word() += take()) : add_for_cmd(c);
    }
  }

  /// Line breaks stand between two quoted parts of a word, once in Chrome's form and twice in Firefox's.
  bool read_line_breaks() {
    const std::size_t end = rest_.find_first_not_of('\n', 1);
    if (end == std::string_view::npos || rest_[end] != '"') return false;
    word().append(std::max<std::size_t>(1, (end - 1) / 2), '\n');
    return skip(rest_.substr(0, end));
  }

  /// Browsers escape each `%`, so a bare `%NAME%` is a variable.
  void add_for_cmd(char c) {
    static const Regex kVariable(R"(\A([A-Z_]{2}[A-Z0-9_]+)%)");
    const std::optional<std::string_view> name =
        c == '%' ? kVariable.extract(rest_.substr(0, 100)) : std::nullopt;
    word() += name ? fmt::format("{0}{1}{0}", kVariableMark, *name) : std::string(1, c);
    if (name) rest_.remove_prefix(name->size() + 1);
  }

  std::optional<char32_t> take_number(std::size_t most_digits, int base) {
    std::uint32_t number = 0;
    const char* last = rest_.data() + std::min(most_digits, rest_.size());
    const auto [end, error] = std::from_chars(rest_.data(), last, number, base);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return number;
  }

  /// Reads what follows a backslash in `$'...'`.
  void read_c_escape() {
    constexpr std::string_view kLetters = "abefnrtv\\'\"?";
    constexpr std::string_view kMeanings = "\a\b\x1b\f\n\r\t\v\\'\"?";
    if (rest_.empty()) return;
    if (const std::size_t at = kLetters.find(rest_[0]); at != std::string_view::npos) {
      take();
      word() += kMeanings[at];
    } else if (const auto octal = take_number(3, 8)) {
      word() += static_cast<char>(*octal);
    } else if (skip("x")) {
      word() += static_cast<char>(take_number(2, 16).value_or('x'));
    } else if (skip("u")) {
      // Browsers write JavaScript's code units, so a character can take two.
      std::u16string units(1, static_cast<char16_t>(take_number(4, 16).value_or('u')));
      while (skip("\\u")) units += static_cast<char16_t>(take_number(4, 16).value_or('u'));
      word() += boost::locale::conv::utf_to_utf<char>(units);
    } else if (skip("U")) {
      word() += boost::locale::conv::utf_to_utf<char>(std::u32string(1, take_number(8, 16).value_or('U')));
    } else {
      word() += '\\';
    }
  }

  std::string_view rest_;
  std::size_t line_ = 1;
  std::vector<ShellCommand> commands_;
  ShellCommand command_;
  std::optional<ShellWord> word_;
  bool is_redirection_ = false;  ///< The next word names where output goes.
  bool is_piped_ = false;        ///< The rest of the command reads the output.
};

}  // namespace

std::vector<ShellCommand> split_commands(std::string_view text) {
  const Shell shell = shell_of(text);
  if (shell == Shell::kPowerShell)
    throw UsageError(
        R"(this is written for PowerShell, which cannot be imported; use "Copy as cURL" for bash or cmd)");
  return shell == Shell::kCmd ? Splitter(text).split_as_cmd() : Splitter(text).split_as_bash();
}

}  // namespace hello::load::import
