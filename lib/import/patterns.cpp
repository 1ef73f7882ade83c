#include "import/patterns.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/regex.hpp"

namespace hello::load::import {
namespace {

constexpr std::string_view kEscape =
    R"(%(?:25)?[[:xdigit:]]{2}|&#?\w{1,8};|\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|\\[^0-9A-Za-z]|\\[nrt])";
constexpr std::size_t kMostSpellings = 20;
constexpr std::size_t kLongestContext = 200;
constexpr int kMostMatchesSkipped = 100;

/// A pattern for `value`, in which any escape may stand for a character that is no letter or digit.
std::string loosely(std::string_view value) {
  std::string pattern;
  for (const char c : value)
    pattern += is_letter_or_digit(c) ? std::string(1, c) : fmt::format("(?:{}|[^0-9A-Za-z])", kEscape);
  return pattern;
}

/// Unlike RE2's own quoting, this leaves a pattern readable.
std::string literally(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view(R"(\.+*?()|[]{}^$)").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

/// The pieces of a pattern for `text`, one for each word, escape or other character. What may differ next
/// time, or be a secret, is not spelled out.
std::vector<std::string> pieces_for(std::string_view text) {
  std::vector<std::string> pieces;
  const auto take_while = [&](auto belongs) {
    const std::string_view run(text.begin(), std::ranges::find_if_not(text, belongs));
    text.remove_prefix(run.size());
    return run;
  };
  while (!text.empty()) {
    if (const std::string_view word = take_while([](char c) { return is_letter_or_digit(c) || c == '_'; });
        !word.empty()) {
      pieces.emplace_back(word.size() > 30 || std::ranges::any_of(word, is_digit) ? R"(\w+)" : word);
    } else if (!take_while([](unsigned char c) { return c <= ' '; }).empty()) {
      pieces.emplace_back(R"(\s*)");
    } else if (!take_while([](unsigned char c) { return c >= 0x7f; }).empty()) {
      pieces.emplace_back(R"([^\x00-\x7e]+)");
    } else {
      const std::size_t size = std::max<std::size_t>(1, escape_size(text));
      pieces.push_back(literally(text.substr(0, size)));
      text.remove_prefix(size);
    }
  }
  return pieces;
}

/// A group for a value that `after` follows.
std::string group_before(std::string_view after) {
  if (after.empty()) return "(.+)";
  if (const std::size_t size = escape_size(after)) return "(.+?)" + literally(after.substr(0, size));
  const auto end = static_cast<unsigned char>(after.front());
  if (end <= ' ' || end >= 0x7f) return "([!-~]+)";
  return fmt::format("([^{}]+)", literally(after.substr(0, 1)));
}

}  // namespace

std::size_t escape_size(std::string_view text) {
  static const Regex kAtStart(fmt::format(R"(\A(?:{}))", kEscape));
  if (text.substr(0, 1).find_first_of("%&\\") != 0) return 0;
  return kAtStart.extract(text.substr(0, 12)).value_or("").size();
}

void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit) {
  while (!text.empty()) {
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_letter_or_digit));
    if (!word.empty()) visit(word);
    text.remove_prefix(word.empty() ? std::max<std::size_t>(1, escape_size(text)) : word.size());
  }
}

std::string_view longest_word(std::string_view text) {
  std::string_view longest;
  for_each_word(text,
                [&](std::string_view word) { longest = word.size() > longest.size() ? word : longest; });
  return longest;
}

std::vector<std::string_view> spellings_of(std::string_view value, std::string_view text) {
  constexpr std::size_t kEdge = 24;
  const RE2 pattern(value.size() <= 2 * kEdge ? loosely(value)
                                              : loosely(value.substr(0, kEdge)) + ".*?" +
                                                    loosely(value.substr(value.size() - kEdge)),
                    RE2::Latin1);
  static const RE2 kEndsInEscape(fmt::format(R"((?:{})\z)", kEscape), RE2::Latin1);
  std::vector<std::string_view> found;
  re2::StringPiece match;
  for (std::size_t end = 0;
       found.size() < kMostSpellings &&
       pattern.Match({text.data(), text.size()}, end, text.size(), RE2::UNANCHORED, &match, 1);) {
    const auto start = static_cast<std::size_t>(match.data() - text.data());
    end = start + match.size();
    const std::string before(text.substr(0, start).substr(start - std::min<std::size_t>(start, 6)));
    const bool begins =
        before.empty() || !is_letter_or_digit(before.back()) || RE2::PartialMatch(before, kEndsInEscape);
    if (begins && (end == text.size() || !is_letter_or_digit(text[end])))
      found.push_back(text.substr(start, match.size()));
  }
  return found;
}

std::optional<std::string> pattern_for(std::string_view text, std::string_view part,
                                       std::string_view landmark) {
  const auto finds_it = [&](const std::string& pattern) {
    const std::optional<std::string_view> group = Regex(pattern).extract(text);
    return group && group->data() == part.data() && group->size() == part.size();
  };
  const auto start = static_cast<std::size_t>(part.data() - text.data());
  const std::string group = group_before(text.substr(start + part.size()));
  std::vector<std::string> pieces =
      pieces_for(text.substr(0, start).substr(start - std::min(start, kLongestContext)));
  // The context grows a word at a time, until no earlier place fits it.
  std::vector<std::string> contexts;
  for (std::string context; !pieces.empty(); pieces.pop_back()) {
    context.insert(0, pieces.back());
    if (is_letter_or_digit(pieces.back().front())) contexts.push_back(context);
    if (pieces.size() == 1 && start <= kLongestContext) contexts.push_back("^" + context);
  }
  if (contexts.empty()) contexts.emplace_back("^");
  if (!landmark.empty()) {
    std::string marked = landmark.data() < part.data()
                             ? literally(landmark) + "[^>]*?" + contexts.front() + group
                             : contexts.front() + group + "[^>]*?" + literally(landmark);
    if (finds_it(marked)) return marked;
  }
  contexts.resize(std::min<std::size_t>(contexts.size(), 3));
  for (const std::string& context : contexts) {
    if (finds_it(context + group)) return context + group;
  }
  // No context tells it from the other items of a list, so the pattern skips those before it.
  for (int skipped = 1; skipped <= kMostMatchesSkipped; ++skipped) {
    std::string nth = fmt::format("(?:{0}(?s:.*?)){{{1}}}{0}{2}", contexts.back(), skipped, group);
    const std::optional<std::string_view> found = Regex(nth).extract(text);
    if (!found || found->data() > part.data()) break;
    if (finds_it(nth)) return nth;
  }
  return std::nullopt;
}

}  // namespace hello::load::import
