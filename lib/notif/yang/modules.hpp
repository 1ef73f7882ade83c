#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "notif/yang/constraints.hpp"
#include "notif/yang/data_tree.hpp"
#include "notif/yang/loader.hpp"

namespace hello::notif::yang {

/// The compiled modules of one folder, and the ways to find their nodes. Threads may share it.
class Modules {
 public:
  /// Throws a UsageError if no module loads.
  Modules(const std::string& folder, const std::stop_token& stop);

  const Context& context() const { return loaded_.context; }
  const Constraints& constraints() const { return constraints_; }
  const Vocabulary& vocabulary() const { return vocabulary_; }
  std::size_t count() const { return loaded_.module_count; }
  const std::vector<std::string>& skipped() const { return skipped_; }
  const std::vector<std::string>& waived() const { return waived_; }

  // These return null for what is not there.
  const lys_module* find_module(std::string_view name) const;
  const lysc_node* find_sid(Sid sid) const;
  /// A null `parent` is the top level. `options` are those of `lys_getnext`.
  const lysc_node* find_child(const lysc_node* parent, Name name, std::uint32_t options = 0) const;

 private:
  Loaded load(const std::string& folder, const std::stop_token& stop);
  const lysc_node* find_path(std::string_view path, std::uint32_t options) const;

  std::vector<std::string> skipped_;
  SourceFiles files_;
  std::vector<std::string> waived_;
  Loaded loaded_;
  Constraints constraints_{loaded_.context};
  Vocabulary vocabulary_;
  std::unordered_map<std::string_view, const lys_module*> by_name_;
  std::unordered_map<Sid, const lysc_node*> by_sid_;
};

}  // namespace hello::notif::yang
