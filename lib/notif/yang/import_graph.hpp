#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "notif/yang/source_files.hpp"

namespace hello::notif::yang {

/// Module names. They point into the keys of the `SourceFiles`.
using Names = std::vector<std::string_view>;

/// Which modules import which. A module counts together with its submodules and its other copies.
class ImportGraph {
 public:
  explicit ImportGraph(const SourceFiles& files);

  /// Every module, each after its imports, and those with deviations as late as they can be.
  const Names& all() const { return all_; }

  /// `modules` and all that they import, however indirectly, in the order of `all`.
  Names with_imports(const Names& modules) const;

  bool has_deviations(std::string_view name) const { return modules_.at(name).has_deviations; }

  /// The modules with deviations that import this one.
  Names deviators_of(std::string_view name) const;

  /// Every module, in groups such that no module can break one of another group, except that all may import
  /// the first group. That one has the modules with nothing but definitions, such as types.
  std::vector<Names> groups() const;

 private:
  struct Module {
    std::set<std::string_view> imports;
    std::set<std::string> namespaces;
    bool has_nodes = false;  ///< Once it has its place, also if one of its imports has.
    bool has_deviations = false;
    bool is_placed = false;
  };

  void place(std::string_view name);

  std::map<std::string_view, Module> modules_;
  Names all_;
};

}  // namespace hello::notif::yang
