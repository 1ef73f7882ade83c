#include "notif/yang/statements.hpp"

#include <algorithm>

namespace hello::notif::yang {
namespace {

constexpr int kDeepest = 2;

/// The offset after the comment, white space, string, word or punctuation mark that begins at `at`.
std::size_t end_of_token(std::string_view text, std::size_t at) {
  const auto after = [&](std::string_view closer, std::size_t from) {
    const std::size_t found = text.find(closer, from);
    return found == std::string_view::npos ? text.size() : found + closer.size();
  };
  if (text.substr(at, 2) == "//") return after("\n", at);
  if (text.substr(at, 2) == "/*") return after("*/", at + 2);
  if (text[at] == '\'') return after("'", at + 1);
  if (text[at] == '"') {
    for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    return std::min(at + 1, text.size());
  }
  return std::clamp(text.find_first_of(" \t\n;{}", at), at + 1, text.size());
}

}  // namespace

std::vector<Statement> outline(std::string_view text) {
  std::vector<Statement> statements;
  std::vector<std::size_t> open;  // Indexes into `statements`, which mean nothing below kDeepest.
  Statement current;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const char first = text[at];
    const bool is_single = std::string_view(" \t\n;{}").find(first) != std::string_view::npos;
    end = is_single ? at + 1 : end_of_token(text, at);
    const std::string_view token = text.substr(at, end - at);
    if (first == ';' || first == '{') {
      current.depth = static_cast<int>(open.size());
      current.body = end;
      if (first == ';') current.end = end;
      if (first == '{') open.push_back(statements.size());
      if (current.depth <= kDeepest) statements.push_back(current);
      current = {};
    } else if (first == '}' && !open.empty()) {
      if (open.size() <= kDeepest + 1) statements[open.back()].end = end;
      open.pop_back();
    } else if (is_single || token.starts_with("//") || token.starts_with("/*")) {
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

}  // namespace hello::notif::yang
