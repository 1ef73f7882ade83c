#pragma once

#include <libyang/libyang.h>

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "notif/yang/source_files.hpp"

namespace hello::notif::yang {

/// One of libyang's sized arrays.
template <typename Item>
std::span<Item> items(Item* array) {
  return {array, static_cast<std::size_t>(LY_ARRAY_COUNT(array))};
}

/// Of a leaf or a leaf-list.
inline lysc_type& type_of(const lysc_node& leaf) {
  return leaf.nodetype == LYS_LEAF ? *reinterpret_cast<const lysc_node_leaf&>(leaf).type
                                   : *reinterpret_cast<const lysc_node_leaflist&>(leaf).type;
}

/// Text for libyang to read, which must outlive this.
class Input {
 public:
  explicit Input(const std::string& text);
  ly_in* get() const { return input_.get(); }

 private:
  std::unique_ptr<ly_in, void (*)(ly_in*)> input_;
};

/// A libyang context.
class Context {
 public:
  /// Imports and includes come from `files`, which must last while modules are added.
  explicit Context(const SourceFiles& files);

  ly_ctx* get() const { return context_.get(); }

  // These return whether they succeeded. Call them only with modules that have passed a `Trial`.
  bool parse(const std::string& text);
  bool compile();

  /// Visits every schema node of the compiled modules.
  void for_each_node(std::function<void(lysc_node&)> visit) const;

  /// The calling thread's first error, as a printable line. Forgets all its errors and warnings.
  std::string take_error() const;
  void forget_errors() const { ly_err_clean(get(), nullptr); }

 private:
  std::unique_ptr<ly_ctx, void (*)(ly_ctx*)> context_;
};

using OnError = std::function<void(const std::string& line, std::string_view path)>;

/// Has every error reported as it happens, and no longer stored. This holds for the whole process.
void report_errors_at_once(OnError on_error);

}  // namespace hello::notif::yang
