#if HELLO_WITH_YANG

#include "notif/yang/loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/text.hpp"

namespace hello::notif::yang {
namespace {

using Selection = std::vector<const SourceFile*>;
using Slice = std::span<const SourceFile* const>;

/// Finds the modules that load together. One bad module makes libyang drop them all, and it does not say
/// which file was at fault, so each attempt has a context of its own.
class Selector {
 public:
  explicit Selector(const SourceFiles& files) : files_(files) {}

  Loaded run() {
    Selection modules;
    for (const auto& [name, copies] : files_) {
      if (!copies.front().is_submodule) modules.push_back(&copies.front());
    }
    if (!parse_each(modules) || !context_->compile().empty()) {
      drop_rejected(modules);
      if (rejected.empty() || !attempt(modules).empty()) {
        reject_in_halves(modules);
        for (drop_rejected(modules); !attempt(modules).empty(); drop_rejected(modules))
          reject_conflict(modules);
      }
    }
    return {std::move(*context_), modules.size()};
  }

  std::map<const SourceFile*, std::string> rejected;  ///< With the cause.

 private:
  /// Rejects all that do not parse, in one pass. True if there was none.
  bool parse_each(Slice modules) {
    context_.emplace(files_);
    for (const SourceFile* module : modules) {
      const std::string cause = context_->parse(module->text);
      if (cause.empty()) continue;
      rejected[module] = cause;
      context_.emplace(files_);
    }
    return rejected.empty();
  }

  /// Why these modules do not load together, or nothing.
  std::string attempt(Slice modules) {
    context_.emplace(files_);
    for (const SourceFile* module : modules) {
      std::string cause = context_->parse(module->text);
      if (!cause.empty()) return cause;
    }
    return context_->compile();
  }

  /// Rejects those of `modules`, which fail together, that also fail with only their imports.
  void reject_in_halves(Slice modules) {
    for (const Slice half : {modules.first(modules.size() / 2), modules.subspan(modules.size() / 2)}) {
      const std::string cause = half.empty() ? "" : attempt(half);
      if (cause.empty()) continue;
      if (half.size() == 1) {
        rejected[half.front()] = cause;
      } else {
        reject_in_halves(half);
      }
    }
  }

  /// Rejects a module that loads alone but not after those before it, such as a second deviation of one node.
  void reject_conflict(Slice modules) {
    std::size_t good = 0;
    std::size_t bad = modules.size();
    while (bad - good > 1) {
      const std::size_t middle = (good + bad) / 2;
      (attempt(modules.first(middle)).empty() ? good : bad) = middle;
    }
    rejected[modules[good]] = attempt(modules.first(bad));
  }

  void drop_rejected(Selection& modules) const {
    std::erase_if(modules, [this](const SourceFile* module) { return rejected.contains(module); });
  }

  const SourceFiles& files_;
  std::optional<Context> context_;
};

std::string skip_line(const SourceFile& file, std::string_view cause) {
  return fmt::format("{}: {}", printable(file.path, 1000), cause);
}

/// Removes each rejected file that has another copy. True if there was one.
bool fall_back(SourceFiles& files, const Selector& selector, std::vector<std::string>& skipped) {
  bool has_removed = false;
  for (auto& [name, copies] : files) {
    const auto rejection = selector.rejected.find(&copies.front());
    if (copies.size() == 1 || rejection == selector.rejected.end()) continue;
    skipped.push_back(skip_line(copies.front(), rejection->second));
    copies.erase(copies.begin());
    has_removed = true;
  }
  return has_removed;
}

}  // namespace

Loaded load_modules(SourceFiles& files, std::vector<std::string>& skipped) {
  while (true) {
    Selector selector(files);
    Loaded loaded = selector.run();
    if (fall_back(files, selector, skipped)) continue;
    for (const auto& [name, copies] : files) {
      const auto rejection = selector.rejected.find(&copies.front());
      if (rejection != selector.rejected.end())
        skipped.push_back(skip_line(copies.front(), rejection->second));
      for (const SourceFile& copy : std::span(copies).subspan(1)) {
        skipped.push_back(skip_line(copy, fmt::format("{} is there twice, and {} is used", printable(name),
                                                      printable(copies.front().path, 1000))));
      }
    }
    return loaded;
  }
}

}  // namespace hello::notif::yang

#endif
