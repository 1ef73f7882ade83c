#if HELLO_WITH_YANG

#include "notif/yang/loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "notif/yang/import_graph.hpp"

namespace hello::notif::yang {
namespace {

/// A context takes as long to make as a few small modules take to load, so small groups share one.
constexpr std::size_t kSmallestBatch = 24;

/// After this many faults, a group is likely to have many more, which are cheaper to find in its parts.
constexpr int kFaultsBeforeSplitting = 8;
constexpr int kAnyFaults = std::numeric_limits<int>::max();

/// `first`, and then those of `rest` that it lacks.
Names followed_by(const Names& first, const Names& rest) {
  Names all = first;
  for (const std::string_view name : rest) {
    if (std::ranges::count(first, name) == 0) all.push_back(name);
  }
  return all;
}

/// Finds the modules that load together. One bad module makes libyang drop them all, and it reports only the
/// first fault. So each fault costs another attempt, in a new context, and attempts are kept small.
class Selector {
 public:
  Selector(SourceFiles& files, std::vector<std::string>& skipped)
      : files_(files), skipped_(skipped), graph_(files) {}

  Loaded run() {
    if (!attempt(graph_.all()).empty()) {
      Names batch;
      for (const Names& group : graph_.groups()) {
        batch.insert(batch.end(), group.begin(), group.end());
        if (batch.size() < kSmallestBatch) continue;
        settle(batch);
        batch.clear();
      }
      settle(batch);
      settle(graph_.all());
    }
    for (const auto& [name, copies] : files_) {
      for (const SourceFile& copy : std::span(copies).subspan(1)) {
        skip(copy, fmt::format("{} is there twice, and {} is used", printable(name),
                               printable(copies.front().path, 1000)));
      }
    }
    return {std::move(*context_), graph_.all().size() - rejected_.size()};
  }

 private:
  /// Rejects modules until the rest of `group` is compiled in `context_`.
  void settle(const Names& group) {
    if (settle_within(group, kFaultsBeforeSplitting)) return;
    // Only now, since a module that fails in its part might have been mended by a deviation in another.
    Names part;
    for (const std::string_view name : group) {
      if (!graph_.has_deviations(name)) part.push_back(name);
      if (part.size() == kSmallestBatch) settle_within(std::exchange(part, {}), kAnyFaults);
    }
    settle_within(part, kAnyFaults);
    settle_within(group, kAnyFaults);
  }

  /// False if it gave up, after `faults` of them.
  bool settle_within(const Names& group, int faults) {
    while (faults > 0) {
      const Names modules = with_imports(group);
      if (!parse_each(modules)) continue;
      const std::string cause = context_->compile();
      if (cause.empty()) return true;
      reject_culprit(modules, cause);
      --faults;
    }
    return false;
  }

  /// Leaves out what has been rejected. libyang still reads such a module if another imports it.
  Names with_imports(Names modules) const {
    const auto is_rejected = [this](std::string_view name) { return rejected_.contains(name); };
    std::erase_if(modules, is_rejected);
    modules = graph_.with_imports(modules);
    std::erase_if(modules, is_rejected);
    return modules;
  }

  std::string parse(std::string_view name) { return context_->parse(files_.find(name)->second.front().text); }

  /// Rejects all that do not parse, in one pass. True if there was none.
  bool parse_each(const Names& modules) {
    bool is_clean = true;
    context_.emplace(files_);
    for (const std::string_view name : modules) {
      while (!rejected_.contains(name)) {
        const std::string cause = parse(name);
        if (cause.empty()) break;
        reject(name, cause);
        is_clean = false;
        context_.emplace(files_);
      }
    }
    return is_clean;
  }

  /// Why these modules do not load together, or nothing.
  std::string attempt(std::span<const std::string_view> modules) {
    context_.emplace(files_);
    for (const std::string_view name : modules) {
      std::string cause = parse(name);
      if (!cause.empty()) return cause;
    }
    return context_->compile();
  }

  /// Rejects at least one of `modules`, which have just failed to compile.
  void reject_culprit(const Names& modules, const std::string& cause) {
    const Context::Suspect suspect = context_->suspect();
    if (rejected_.contains(suspect.module) && reject_users(modules, suspect.module)) return;
    const auto named = std::ranges::find(modules, suspect.module);
    if (named == modules.end()) return reject_first_failing(modules, 0, cause);
    if (suspect.is_certain) return reject(*named, cause);

    const Names own = with_imports({*named});
    const std::string own_cause = attempt(own);
    if (own_cause.empty()) {
      // Another module breaks it. Most often a deviation has removed the target of its leafref.
      Names likely = graph_.deviators_of(*named);
      std::erase_if(likely, [&](std::string_view name) { return std::ranges::count(modules, name) == 0; });
      likely = followed_by(own, with_imports(likely));
      return reject_first_failing(attempt(likely) == cause ? likely : followed_by(own, modules), own.size(),
                                  cause);
    }
    if (attempt(std::span(own).first(own.size() - 1)).empty()) return reject(own.back(), own_cause);
    reject_first_failing(own, 0, own_cause);
  }

  /// A rejected module is compiled all the same for one that augments it or refers to its nodes. Rejects
  /// those. False if there was none.
  bool reject_users(const Names& modules, std::string_view needed) {
    bool has_found = false;
    for (const std::string_view name : modules) {
      if (std::ranges::count(graph_.with_imports({name}), needed) == 0) continue;
      const std::string cause = attempt(with_imports({name}));
      if (cause.empty() || context_->suspect().module != needed) continue;
      reject(name, cause);
      has_found = true;
    }
    return has_found;
  }

  /// `modules` fail together with `cause`, and the first `good` of them load. Bisects for the one that makes
  /// the difference.
  void reject_first_failing(const Names& modules, std::size_t good, std::string cause) {
    for (std::size_t bad = modules.size(); bad - good > 1;) {
      const std::size_t middle = (good + bad) / 2;
      std::string failure = attempt(std::span(modules).first(middle));
      (failure.empty() ? good : bad) = middle;
      if (!failure.empty()) cause = std::move(failure);
    }
    reject(modules.at(good), cause);
  }

  /// Skips the copy in use, and any with the same text. The module is rejected once no other copy is left.
  void reject(std::string_view name, const std::string& cause) {
    const Names imports = graph_.with_imports({name});
    const auto lost =
        std::ranges::find_if(imports, [&](std::string_view one) { return rejected_.contains(one); });
    const std::string line =
        lost == imports.end() ? cause
                              : fmt::format("{} It imports {}, which is skipped.", cause, printable(*lost));

    std::vector<SourceFile>& copies = files_.find(name)->second;
    const std::string text = copies.front().text;
    const auto same =
        std::ranges::stable_partition(copies, [&](const SourceFile& copy) { return copy.text != text; });
    for (const SourceFile& copy : same) skip(copy, line);
    const bool is_last = same.size() == copies.size();
    if (is_last) rejected_.insert(name);
    // The last copy stays for the modules that import only its types.
    copies.erase(same.begin() + (is_last ? 1 : 0), same.end());
  }

  void skip(const SourceFile& file, std::string_view cause) {
    skipped_.push_back(fmt::format("{}: {}", printable(file.path, 1000), cause));
  }

  SourceFiles& files_;
  std::vector<std::string>& skipped_;
  const ImportGraph graph_;
  std::set<std::string_view> rejected_;
  std::optional<Context> context_;
};

}  // namespace

Loaded load_modules(SourceFiles& files, std::vector<std::string>& skipped) {
  return Selector(files, skipped).run();
}

}  // namespace hello::notif::yang

#endif
