#include "workloads/scenario/pattern.hpp"

#include <re2/re2.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::load::scenario {

Pattern::Pattern(const std::string& text) : compiled_(std::make_shared<const RE2>(text, RE2::Quiet)) {
  if (text.empty()) throw UsageError("an empty pattern would match anything; leave it out");
  if (text.find("${") != std::string::npos)
    throw UsageError(R"(a pattern takes no variables; to match ${ itself, write \\$\\{)");
  if (!compiled_->ok())
    throw UsageError("this is no regular expression in RE2's syntax: " + printable(compiled_->error(), 80));
}

const std::string& Pattern::text() const {
  return compiled_->pattern();
}

int Pattern::group_count() const {
  return compiled_->NumberOfCapturingGroups();
}

bool Pattern::occurs_in(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

std::optional<std::string_view> Pattern::extract(std::string_view text) const {
  re2::StringPiece groups[2];
  const int wanted = std::min(group_count(), 1);
  if (!compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups, wanted + 1))
    return std::nullopt;
  return std::string_view(groups[wanted].data(), groups[wanted].size());
}

}  // namespace hello::load::scenario
