#include "services/stubs/regex.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "notif/json_reader.hpp"

namespace hello::server::stubs {
namespace {

constexpr int kLongestPrefix = 64;

std::shared_ptr<const RE2> compile(const std::string& pattern, RE2::Options::Encoding encoding) {
  RE2::Options options(RE2::Quiet);
  options.set_dot_nl(true);
  options.set_encoding(encoding);
  return std::make_shared<const RE2>(pattern, options);
}

}  // namespace

Regex::Regex(const std::string& pattern)
    : utf8_(compile(pattern, RE2::Options::EncodingUTF8)),
      bytes_(compile(pattern, RE2::Options::EncodingLatin1)) {
  if (!utf8_->ok()) {
    throw UsageError(
        "this is not a regular expression in RE2's syntax, which has no look-around or back-references: " +
        printable(utf8_->error(), 80));
  }
  if (std::string least, most; utf8_->PossibleMatchRange(&least, &most, kLongestPrefix))
    prefix_.assign(least.begin(), std::ranges::mismatch(least, most).in1);
}

bool Regex::matches(std::string_view text) const {
  return text.starts_with(prefix_) &&
         RE2::FullMatch({text.data(), text.size()}, notif::is_utf8(text) ? *utf8_ : *bytes_);
}

std::string_view Regex::group(std::string_view text, int number) const {
  std::vector<re2::StringPiece> groups(static_cast<std::size_t>(number) + 1);
  (notif::is_utf8(text) ? utf8_ : bytes_)
      ->Match({text.data(), text.size()}, 0, text.size(), RE2::ANCHOR_BOTH, groups.data(), number + 1);
  return {groups.back().data(), groups.back().size()};
}

}  // namespace hello::server::stubs
