#pragma once

#include <libyang/libyang.h>

#include <map>
#include <memory>
#include <string>

namespace hello::notif {

/// Text for libyang to read, which must outlive this.
class YangInput {
 public:
  explicit YangInput(const std::string& text);
  ly_in* get() const { return input_.get(); }

 private:
  std::unique_ptr<ly_in, void (*)(ly_in*)> input_;
};

/// A libyang context with the modules of one folder.
class YangContext {
 public:
  /// Throws a UsageError.
  explicit YangContext(const std::string& folder);

  ly_ctx* get() const { return context_.get(); }
  std::size_t module_count() const { return module_count_; }

  /// Implements the module in `text`. Throws a UsageError that begins with `origin`.
  const lys_module& add(const std::string& text, const std::string& origin);

  /// The calling thread's first error, as a printable line. Forgets all its errors and warnings.
  std::string take_error(bool with_line) const;
  void forget_errors() const { ly_err_clean(get(), nullptr); }

 private:
  struct File {
    std::string path;
    std::string text;
  };

  void read_folder(const std::string& folder);
  const lys_module& parse(const std::string& text, const std::string& origin);
  void compile(const std::string& origin);
  const File* find(const std::string& name, const char* revision) const;

  /// By `name` or `name@revision`, so the newest revision of a module comes first.
  std::map<std::string, File, std::greater<>> files_;
  std::unique_ptr<ly_ctx, void (*)(ly_ctx*)> context_;
  std::size_t module_count_ = 0;
};

}  // namespace hello::notif
