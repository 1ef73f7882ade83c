#if HELLO_WITH_YANG

#include "notif/yang/patterns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/text.hpp"
#include "notif/yang/statements.hpp"
#include "notif/yang/trial.hpp"

namespace hello::notif::yang {
namespace {

struct PatternUse {
  SourceFile* file;
  Statement statement;
};

using PatternUses = std::pair<std::string, std::vector<PatternUse>>;  ///< Of one argument.

/// Compiles them in a module of their own, and halves that until it has found each that fails.
void waive_among(std::span<const PatternUses> patterns, const std::stop_token& stop,
                 std::vector<std::string>& waived) {
  std::string module = "module patterns { namespace urn:patterns; prefix p;";
  for (std::size_t i = 0; i < patterns.size(); ++i)
    module += fmt::format("leaf p{} {{ type string {{ pattern {}; }} }}", i, patterns[i].first);
  module += '}';
  const std::string* const texts[] = {&module};
  const Trial trial = try_loading(texts, {}, Stage::kCompile, stop);
  if (trial.cause.empty()) return;
  if (patterns.size() > 1) {
    waive_among(patterns.first(patterns.size() / 2), stop, waived);
    return waive_among(patterns.subspan(patterns.size() / 2), stop, waived);
  }
  if (trial.unparsed) return;  // That is a fault in the module's syntax.
  const std::string_view cause =
      trim(std::string_view(trial.cause).substr(0, trial.cause.rfind("/patterns:")));
  for (const auto& [file, statement] : patterns.front().second) {
    const auto line = std::ranges::count(std::string_view(file->text).substr(0, statement.begin), '\n') + 1;
    waived.push_back(fmt::format("{}, line {}: {}", printable(file->path, 1000), line, cause));
    blank(file->text, statement);
  }
}

}  // namespace

std::vector<std::string> waive_bad_patterns(SourceFiles& files, const std::stop_token& stop) {
  std::map<std::string, std::vector<PatternUse>> uses;
  for (auto& [name, copies] : files) {
    for (SourceFile& file : copies) {
      for (const Statement& statement : find_patterns(file.text))
        uses[std::string(statement.argument)].push_back({&file, statement});
    }
  }
  std::vector<std::string> waived;
  if (!uses.empty()) waive_among(std::vector<PatternUses>(uses.begin(), uses.end()), stop, waived);
  return waived;
}

}  // namespace hello::notif::yang

#endif
