#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "notif/yang/source_files.hpp"

namespace hello::notif::yang {

/// How an attempt to load some modules together went.
struct Trial {
  std::string cause;                    ///< One printable line. Empty if they loaded.
  std::string place;                    ///< libyang's path of the fault, if it gave one.
  std::optional<std::size_t> unparsed;  ///< The index of the text that did not parse.

  /// The module in which the fault showed. Its name is empty if libyang gave none.
  struct Suspect {
    std::string module;
    bool is_certain = false;  ///< Its own deviation or augment failed. Otherwise another may have broken it.
  };
  Suspect suspect() const;
};

enum class Stage : bool { kParse, kCompile };

/// Has libyang load `texts` in a child process, because it can crash on a faulty module, and corrupts its
/// memory when it cleans up after one. Imports come from `files`. Throws a UsageError if there can be no
/// child, or once `stop` is requested.
Trial try_loading(std::span<const std::string* const> texts, const SourceFiles& files, Stage last,
                  const std::stop_token& stop);

}  // namespace hello::notif::yang
