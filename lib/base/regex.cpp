#include "base/regex.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello {
namespace {

constexpr int kLongestPrefix = 64;

std::shared_ptr<const RE2> compile(const std::string& pattern, Regex::Dot dot,
                                   RE2::Options::Encoding encoding) {
  RE2::Options options(RE2::Quiet);
  options.set_dot_nl(dot == Regex::Dot::kMatchesLineBreak);
  options.set_encoding(encoding);
  return std::make_shared<const RE2>(pattern, options);
}

}  // namespace

Regex::Regex(const std::string& pattern, Dot dot)
    : utf8_(compile(pattern, dot,
                    is_utf8(pattern) ? RE2::Options::EncodingUTF8 : RE2::Options::EncodingLatin1)),
      bytes_(compile(pattern, dot, RE2::Options::EncodingLatin1)) {
  if (!utf8_->ok()) {
    throw UsageError(
        "this is not a regular expression in RE2's syntax, which has no look-around or back-references: " +
        printable(utf8_->error(), 80));
  }
  if (!bytes_->ok()) bytes_ = utf8_;  // It names a character that is no byte.
  if (std::string least, most; utf8_->PossibleMatchRange(&least, &most, kLongestPrefix))
    prefix_.assign(least.begin(), std::ranges::mismatch(least, most).in1);
}

std::string Regex::quote(std::string_view literal) {
  return RE2::QuoteMeta({literal.data(), literal.size()});
}

const std::string& Regex::text() const {
  return utf8_->pattern();
}

int Regex::group_count() const {
  return utf8_->NumberOfCapturingGroups();
}

const RE2& Regex::for_whole(std::string_view text) const {
  return is_utf8(text) ? *utf8_ : *bytes_;
}

bool Regex::matches(std::string_view text) const {
  return text.starts_with(prefix_) && RE2::FullMatch({text.data(), text.size()}, for_whole(text));
}

std::string_view Regex::group(std::string_view text, int number) const {
  std::vector<re2::StringPiece> groups(static_cast<std::size_t>(number) + 1);
  for_whole(text).Match({text.data(), text.size()}, 0, text.size(), RE2::ANCHOR_BOTH, groups.data(),
                        number + 1);
  return {groups.back().data(), groups.back().size()};
}

bool Regex::occurs_in(std::string_view text) const {
  const re2::StringPiece piece(text.data(), text.size());
  return RE2::PartialMatch(piece, *utf8_) || (!is_utf8(text) && RE2::PartialMatch(piece, *bytes_));
}

std::optional<std::string_view> Regex::extract(std::string_view text) const {
  re2::StringPiece groups[2];
  const int wanted = std::min(group_count(), 1);
  if (!for_whole(text).Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups, wanted + 1))
    return std::nullopt;
  return std::string_view(groups[wanted].data(), groups[wanted].size());
}

}  // namespace hello
