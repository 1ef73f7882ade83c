#pragma once

#include <libyang/libyang.h>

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

/// Text for libyang to read, which must outlive this.
class Input {
 public:
  explicit Input(const std::string& text);
  ly_in* get() const { return input_.get(); }

 private:
  std::unique_ptr<ly_in, void (*)(ly_in*)> input_;
};

/// A libyang context. When `parse` or `compile` fails, libyang forgets every module since the last `compile`.
class Context {
 public:
  /// Imports and includes come from `files`, which must last while modules are added.
  explicit Context(const SourceFiles& files);

  ly_ctx* get() const { return context_.get(); }

  // These return why they failed, or nothing.
  std::string parse(const std::string& text);
  std::string compile();

  /// The module in which the last failure showed. Its name is empty if libyang gave none.
  struct Suspect {
    std::string module;
    bool is_certain = false;  ///< Its own deviation or augment failed. Otherwise another may have broken it.
  };
  Suspect suspect() const;

  /// The calling thread's first error, as a printable line. Forgets all its errors and warnings.
  std::string take_error(bool with_line) const;
  void forget_errors() const { ly_err_clean(get(), nullptr); }

 private:
  std::string cause_of(LY_ERR status);

  std::unique_ptr<ly_ctx, void (*)(ly_ctx*)> context_;
  std::string failed_at_;  ///< libyang's path.
};

}  // namespace hello::notif::yang
