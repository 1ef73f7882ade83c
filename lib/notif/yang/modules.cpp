#if HELLO_WITH_YANG

#include "notif/yang/modules.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "notif/yang/patterns.hpp"
#include "notif/yang/sid_files.hpp"

namespace hello::notif::yang {

Modules::Modules(const std::string& folder, const std::stop_token& stop)
    : files_(read_source_files(folder, skipped_)),
      waived_(waive_bad_patterns(files_, stop)),
      loaded_(load(folder, stop)) {
  files_.clear();
  std::uint32_t index = 0;
  while (const lys_module* module = ly_ctx_get_module_iter(context().get(), &index)) {
    if (module->compiled == nullptr) continue;
    by_name_[module->name] = module;
    vocabulary_.module_by_namespace[module->ns] = module->name;
  }
  vocabulary_.sids = read_sid_files(folder, skipped_);
  for (const auto& [sid, item] : vocabulary_.sids) {
    // Some tools put choices and cases into the paths, and some leave them out.
    const lysc_node* node = find_path(item.path, LYS_GETNEXT_WITHCHOICE | LYS_GETNEXT_WITHCASE);
    if (node == nullptr || (node->nodetype & (LYS_CHOICE | LYS_CASE)) != 0) node = find_path(item.path, 0);
    if (node != nullptr) by_sid_[sid] = node;
  }
}

Loaded Modules::load(const std::string& folder, const std::stop_token& stop) {
  Loaded loaded = load_modules(files_, skipped_, stop);
  if (loaded.module_count > 0) return loaded;
  if (skipped_.empty()) throw UsageError(fmt::format("there is no module (a .yang file) in {}", folder));
  throw UsageError(fmt::format("no module in {} can be loaded: {}", folder, fmt::join(skipped_, "; ")));
}

const lys_module* Modules::find_module(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

const lysc_node* Modules::find_sid(Sid sid) const {
  const auto found = by_sid_.find(sid);
  return found == by_sid_.end() ? nullptr : found->second;
}

const lysc_node* Modules::find_child(const lysc_node* parent, Name name, std::uint32_t options) const {
  const lys_module* module =
      name.module.empty() && parent != nullptr ? parent->module : find_module(name.module);
  if (module == nullptr) return nullptr;
  const lysc_node* child = nullptr;
  while ((child = lys_getnext(child, parent, module->compiled, options)) != nullptr) {
    if (child->module == module && name.local == child->name) break;
  }
  return child;
}

const lysc_node* Modules::find_path(std::string_view path, std::uint32_t options) const {
  const lysc_node* node = nullptr;
  for (const std::string_view step : split(path, '/')) {
    if (step.empty()) continue;
    node = find_child(node, Name::of(step), options);
    if (node == nullptr) break;
  }
  return node;
}

}  // namespace hello::notif::yang

#endif
