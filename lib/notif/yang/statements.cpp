#include "notif/yang/statements.hpp"

#include <algorithm>
#include <optional>

namespace hello::notif::yang {
namespace {

constexpr int kDeepest = 2;

bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\n';
}

bool ends_word(char c) {
  return is_space(c) || c == ';' || c == '{' || c == '}';
}

/// The offset after the comment, white space, string, word or punctuation mark that begins at `at`.
std::size_t end_of_token(std::string_view text, std::size_t at) {
  const auto after = [&](std::string_view closer, std::size_t from) {
    const std::size_t found = text.find(closer, from);
    return found == std::string_view::npos ? text.size() : found + closer.size();
  };
  if (text[at] == '/' && text.substr(at, 2) == "//") return after("\n", at);
  if (text[at] == '/' && text.substr(at, 2) == "/*") return after("*/", at + 2);
  if (text[at] == '\'') return after("'", at + 1);
  if (text[at] == '"') {
    for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    return std::min(at + 1, text.size());
  }
  const bool is_blank = is_space(text[at]);
  if (!is_blank && ends_word(text[at])) return at + 1;
  while (at < text.size() && (is_blank ? is_space(text[at]) : !ends_word(text[at]))) ++at;
  return at;
}

/// The offset after the `;` of a statement whose argument, from `at` on, is quoted or one word. 0 if it is
/// not like that.
std::size_t end_of_argument(std::string_view text, std::size_t at) {
  for (bool has_begun = false; at < text.size(); at = end_of_token(text, at)) {
    const char first = text[at];
    if (first == ';') return at + 1;
    if (is_space(first)) continue;
    if (ends_word(first) || (has_begun && first != '"' && first != '\'' && first != '+')) break;
    has_begun = true;
  }
  return 0;
}

}  // namespace

std::vector<Statement> outline(std::string_view text) {
  std::vector<Statement> statements;
  std::vector<std::size_t> open;  // Indexes into `statements`, which mean nothing below kDeepest.
  Statement current;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const char first = text[at];
    end = end_of_token(text, at);
    const std::string_view token = text.substr(at, end - at);
    if (first == ';' || first == '{') {
      current.depth = static_cast<int>(open.size());
      if (first == ';') current.end = end;
      if (first == '{') open.push_back(statements.size());
      if (current.depth <= kDeepest) statements.push_back(current);
      current = {};
    } else if (first == '}' && !open.empty()) {
      if (open.size() <= kDeepest + 1) statements[open.back()].end = end;
      open.pop_back();
    } else if (ends_word(first) || token.starts_with("//") || token.starts_with("/*")) {
      continue;
    } else if (current.keyword.empty()) {
      current.keyword = token;
      current.begin = at;
    } else if (current.argument.empty()) {
      current.argument = first == '"' || first == '\'' ? token.substr(1, token.size() - 2) : token;
    }
  }
  return statements;
}

std::vector<Statement> find_patterns(std::string_view text) {
  std::vector<Statement> patterns;
  std::optional<Statement> open;
  bool expects_keyword = true;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    end = end_of_token(text, at);
    const std::string_view token = text.substr(at, end - at);
    if (is_space(token[0]) || token.starts_with("//") || token.starts_with("/*")) continue;
    if (!open && expects_keyword && token == "pattern") open = {.keyword = token, .begin = at};
    expects_keyword = ends_word(token[0]);
    if (!open || !expects_keyword) continue;
    if (open->depth == 0) open->argument = text.substr(0, at).substr(open->begin + open->keyword.size());
    open->depth += token == "{" ? 1 : token == "}" ? -1 : 0;
    if (open->depth > 0) continue;
    open->end = end;
    if (open->depth == 0) patterns.push_back(*open);
    open.reset();
  }
  return patterns;
}

void blank(std::string& text, const Statement& statement) {
  for (std::size_t i = statement.begin; i < statement.end; ++i) {
    if (text[i] != '\n') text[i] = ' ';
  }
}

std::string without_description_and_status(std::string_view text) {
  std::string kept;
  std::size_t copied = 0;
  bool expects_keyword = true;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    end = end_of_token(text, at);
    if (is_space(text[at])) continue;
    const std::string_view token = text.substr(at, end - at);
    if (token.starts_with("//") || token.starts_with("/*")) continue;
    const bool is_remark = expects_keyword && (token == "description" || token == "status");
    if (const std::size_t last = is_remark ? end_of_argument(text, end) : 0; last != 0) {
      const auto lines = std::ranges::count(text.substr(at, last - at), '\n');
      kept.append(text.substr(copied, at - copied)).append(static_cast<std::size_t>(lines), '\n');
      copied = end = last;
    } else {
      expects_keyword = ends_word(text[at]);
    }
  }
  kept += text.substr(copied);
  return kept;
}

}  // namespace hello::notif::yang
