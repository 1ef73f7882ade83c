#if HELLO_WITH_YANG

#include "notif/yang/loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "notif/yang/import_graph.hpp"
#include "notif/yang/trial.hpp"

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
  Selector(SourceFiles& files, std::vector<std::string>& skipped, const std::stop_token& stop)
      : files_(files), skipped_(skipped), stop_(stop), graph_(files) {}

  Loaded run() {
    if (!attempt(graph_.all()).cause.empty()) {
      Names batch;
      std::vector<Names> groups = graph_.groups();
      // The largest can take most of the time, so it is tried only together with the rest.
      if (groups.size() > 1)
        groups.erase(std::ranges::max_element(groups.begin() + 1, groups.end(), {}, &Names::size));
      for (const Names& group : groups) {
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
    const Names modules = with_imports(graph_.all());
    Context context(files_);
    const auto parses = [&](std::string_view name) { return context.parse(text_of(name)); };
    if (!std::ranges::all_of(modules, parses) || !context.compile())
      throw UsageError("libyang cannot load the modules: " + context.take_error());
    context.forget_errors();
    return {std::move(context), modules.size()};
  }

 private:
  /// Rejects modules until the rest of `group` loads.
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
      const Trial trial = attempt(modules);
      if (trial.cause.empty()) return true;
      if (trial.unparsed) {
        reject_unparsed(modules, trial);
      } else {
        reject_culprit(modules, trial);
        --faults;
      }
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

  const std::string& text_of(std::string_view name) const { return files_.find(name)->second.front().text; }

  Trial attempt(std::span<const std::string_view> modules, Stage last = Stage::kCompile) const {
    std::vector<const std::string*> texts;
    for (const std::string_view name : modules) texts.push_back(&text_of(name));
    return try_loading(texts, files_, last, stop_);
  }

  /// Rejects the module that `trial` could not parse, and in one pass all such after it.
  void reject_unparsed(std::span<const std::string_view> modules, Trial trial) {
    while (const auto index = trial.unparsed) {
      reject(modules[*index], trial.cause);
      modules = modules.subspan(*index + (rejected_.contains(modules[*index]) ? 1 : 0));
      trial = attempt(modules, Stage::kParse);
    }
  }

  /// Rejects at least one of `modules`, which have just failed to compile.
  void reject_culprit(const Names& modules, const Trial& trial) {
    const std::string& cause = trial.cause;
    const Trial::Suspect suspect = trial.suspect();
    if (rejected_.contains(suspect.module) && reject_users(modules, suspect.module)) return;
    const auto named = std::ranges::find(modules, suspect.module);
    if (named == modules.end()) return reject_first_failing(modules, 0, cause);
    if (suspect.is_certain) return reject(*named, cause);

    const Names own = with_imports({*named});
    const std::string own_cause = attempt(own).cause;
    if (own_cause.empty()) {
      // Another module breaks it. Most often a deviation has removed the target of its leafref.
      Names likely = graph_.deviators_of(*named);
      std::erase_if(likely, [&](std::string_view name) { return std::ranges::count(modules, name) == 0; });
      likely = followed_by(own, with_imports(likely));
      return reject_first_failing(attempt(likely).cause == cause ? likely : followed_by(own, modules),
                                  own.size(), cause);
    }
    if (attempt(std::span(own).first(own.size() - 1)).cause.empty()) return reject(own.back(), own_cause);
    reject_first_failing(own, 0, own_cause);
  }

  /// A rejected module is compiled all the same for one that augments it or refers to its nodes. Rejects
  /// those. False if there was none.
  bool reject_users(const Names& modules, std::string_view needed) {
    bool has_found = false;
    for (const std::string_view name : modules) {
      if (std::ranges::count(graph_.with_imports({name}), needed) == 0) continue;
      const Trial trial = attempt(with_imports({name}));
      if (trial.cause.empty() || trial.suspect().module != needed) continue;
      reject(name, trial.cause);
      has_found = true;
    }
    return has_found;
  }

  /// `modules` fail together with `cause`, and the first `good` of them load. Bisects for the one that makes
  /// the difference.
  void reject_first_failing(const Names& modules, std::size_t good, std::string cause) {
    for (std::size_t bad = modules.size(); bad - good > 1;) {
      const std::size_t middle = (good + bad) / 2;
      std::string failure = attempt(std::span(modules).first(middle)).cause;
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
  const std::stop_token& stop_;
  const ImportGraph graph_;
  std::set<std::string_view> rejected_;
};

}  // namespace

Loaded load_modules(SourceFiles& files, std::vector<std::string>& skipped, const std::stop_token& stop) {
  return Selector(files, skipped, stop).run();
}

}  // namespace hello::notif::yang

#endif
