#include "notif/yang/import_graph.hpp"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

namespace hello::notif::yang {

ImportGraph::ImportGraph(const SourceFiles& files) {
  for (const auto& [name, copies] : files) {
    if (!copies.front().is_submodule) modules_[name];
  }
  for (const auto& [name, copies] : files) {
    for (const SourceFile& file : copies) {
      const auto owner = modules_.find(file.is_submodule ? file.belongs_to : name);
      if (owner == modules_.end()) continue;
      Module& module = owner->second;
      if (!file.xml_namespace.empty()) module.namespaces.insert(file.xml_namespace);
      module.has_nodes |= file.has_nodes;
      module.has_deviations |= file.has_deviations;
      for (const std::string& wanted : file.imports) {
        if (const auto found = modules_.find(wanted); found != modules_.end())
          module.imports.insert(found->first);
      }
    }
  }
  for (const bool has_deviations : {false, true}) {
    for (const auto& [name, module] : modules_) {
      if (module.has_deviations == has_deviations) place(name);
    }
  }
}

void ImportGraph::place(std::string_view name) {
  Module& module = modules_.at(name);
  if (std::exchange(module.is_placed, true)) return;
  for (const std::string_view imported : module.imports) {
    place(imported);
    module.has_nodes |= modules_.at(imported).has_nodes;
  }
  all_.push_back(name);
}

Names ImportGraph::with_imports(const Names& modules) const {
  std::set<std::string_view> found(modules.begin(), modules.end());
  for (Names open = modules; !open.empty();) {
    const Module& module = modules_.at(open.back());
    open.pop_back();
    for (const std::string_view imported : module.imports) {
      if (found.insert(imported).second) open.push_back(imported);
    }
  }
  Names ordered;
  std::ranges::copy_if(all_, std::back_inserter(ordered),
                       [&](std::string_view name) { return found.contains(name); });
  return ordered;
}

Names ImportGraph::deviators_of(std::string_view name) const {
  Names found;
  for (const auto& [other, module] : modules_) {
    if (module.has_deviations && module.imports.contains(name)) found.push_back(other);
  }
  return found;
}

std::vector<Names> ImportGraph::groups() const {
  // Following `joined` from any module of a group ends at the same one.
  std::map<std::string_view, std::string_view> joined;
  const auto leader = [&](std::string_view name) {
    for (auto next = joined.find(name); next != joined.end(); next = joined.find(name)) name = next->second;
    return name;
  };
  const auto join = [&](std::string_view one, std::string_view other) {
    if (leader(one) != leader(other)) joined.emplace(leader(one), leader(other));
  };
  std::map<std::string_view, std::string_view> by_namespace;
  for (const auto& [name, module] : modules_) {
    if (!module.has_nodes) continue;
    for (const std::string_view imported : module.imports) {
      if (modules_.at(imported).has_nodes) join(name, imported);
    }
    for (const std::string& uri : module.namespaces)
      join(name, by_namespace.emplace(uri, name).first->second);
  }
  std::map<std::string_view, Names> by_leader = {{"", {}}};
  for (const std::string_view name : all_)
    by_leader[modules_.at(name).has_nodes ? leader(name) : ""].push_back(name);
  std::vector<Names> result;
  result.reserve(by_leader.size());
  for (auto& [name, group] : by_leader) result.push_back(std::move(group));
  return result;
}

}  // namespace hello::notif::yang
