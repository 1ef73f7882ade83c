#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hello::notif::yang {

/// A statement in the text of a YANG module.
struct Statement {
  std::string_view keyword;
  std::string_view argument;  ///< Without its quotes. Of strings that are joined by `+`, the first.
  std::size_t begin = 0;      ///< Offset of the keyword.
  std::size_t end = 0;        ///< Offset after the `}` or `;`. 0 if the text ends before that.
  int depth = 0;              ///< 0 for `module` and `submodule`.
};

/// The statements of depth 0 to 2, in order. It finds no fault in a bad text, which is left to libyang.
std::vector<Statement> outline(std::string_view text);

/// The `pattern` statements at any depth. Each one's `argument` is as it was written, with quotes and `+`.
std::vector<Statement> find_patterns(std::string_view text);

/// Overwrites a statement with spaces, so that all others keep their offsets and lines.
void blank(std::string& text, const Statement& statement);

/// The text without what says nothing about the data that a device sends, and with every other statement on
/// its old line:
/// - `description`, which is much of a real module, and which libyang hashes wherever its grouping is used.
/// - `status`, over which libyang rejects whole modules, as for a deprecated leaf in an obsolete list.
std::string without_description_and_status(std::string_view text);

}  // namespace hello::notif::yang
