#if HELLO_WITH_YANG

#include "notif/yang/context.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <libyang/version.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::notif::yang {
namespace {

// libyang 2 gives an error's place as one text, and libyang 3 as a path and a line. A notification's line is
// left out, because it counts within a part of the body that the sender never saw on its own.
#if LY_VERSION_MAJOR >= 3
std::string_view path_of(const ly_err_item& error) {
  const char* path = error.data_path != nullptr ? error.data_path : error.schema_path;
  return path != nullptr ? path : "";
}
#else
std::string_view path_of(const ly_err_item& error) {
  const std::string_view location = error.path != nullptr ? error.path : "";
  return location.starts_with("Line number") ? "" : location.substr(0, location.rfind(", line number"));
}
#endif

std::string error_line(std::string_view message, std::string_view location) {
  // A long message quotes a pattern or a value, and gives the cause after it.
  constexpr std::size_t kHalf = 150;
  const std::string shown =
      message.size() <= 2 * kHalf
          ? printable(message, 2 * kHalf)
          : printable(message, kHalf) + printable(message.substr(message.size() - kHalf), kHalf);
  return std::string(trim(shown + " " + printable(location, 500)));
}

/// Null if there are only warnings.
const ly_err_item* first_error(const ly_ctx* context) {
  const ly_err_item* error = ly_err_first(context);
  while (error != nullptr && error->level != LY_LLERR) error = error->next;
  return error;
}

/// For every node that it compiles, libyang looks up a prefix of each augment and deviation that is still
/// pending, by going through the imports in order. That is most of the time that a large module takes.
void put_targets_first(lysp_module& module) {
  const char* target = module.augments != nullptr     ? module.augments->nodeid
                       : module.deviations != nullptr ? module.deviations->nodeid
                                                      : "";
  std::ranges::stable_partition(items(module.imports), [&](const lysp_import& import) {
    return std::string_view(target).starts_with(fmt::format("/{}:", import.prefix));
  });
}

}  // namespace

Input::Input(const std::string& text) : input_(nullptr, [](ly_in* input) { ly_in_free(input, 0); }) {
  ly_in* input = nullptr;
  if (ly_in_new_memory(text.c_str(), &input) != LY_SUCCESS) throw std::bad_alloc();
  input_.reset(input);
}

Context::Context(const SourceFiles& files) : context_(nullptr, ly_ctx_destroy) {
  ly_log_options(LY_LOSTORE);
  ly_ctx* context = nullptr;
  constexpr auto kOptions = LY_CTX_NO_YANGLIBRARY | LY_CTX_DISABLE_SEARCHDIRS | LY_CTX_ENABLE_IMP_FEATURES |
                            LY_CTX_EXPLICIT_COMPILE;
  if (ly_ctx_new(nullptr, kOptions, &context) != LY_SUCCESS) throw UsageError("libyang could not start");
  context_.reset(context);

  // Imports come from the text that we have read, because libyang stumbles over a byte-order mark.
  const auto import = [](const char* module, const char* revision, const char* submodule,
                         const char* sub_revision, void* sources, LYS_INFORMAT* format, const char** text,
                         ly_module_imp_data_free_clb* free_text) {
    const bool is_part = submodule != nullptr;
    const char* wanted = is_part ? sub_revision : revision;
    const SourceFile* file = find_source(*static_cast<const SourceFiles*>(sources),
                                         is_part ? submodule : module, wanted != nullptr ? wanted : "");
    if (file == nullptr) return LY_ENOTFOUND;
    *format = LYS_IN_YANG;
    *text = file->text.c_str();
    *free_text = nullptr;
    return LY_SUCCESS;
  };
  ly_ctx_set_module_imp_clb(context, import, const_cast<SourceFiles*>(&files));
}

bool Context::parse(const std::string& text) {
  const char* all_features[] = {"*", nullptr};
  const Input input(text);
  return lys_parse(get(), input.get(), LYS_IN_YANG, all_features, nullptr) == LY_SUCCESS;
}

bool Context::compile() {
  std::uint32_t index = 0;
  while (const lys_module* module = ly_ctx_get_module_iter(get(), &index)) {
    if (module->parsed != nullptr && module->compiled == nullptr) put_targets_first(*module->parsed);
  }
  return ly_ctx_compile(get()) == LY_SUCCESS;
}

void Context::for_each_node(std::function<void(lysc_node&)> visit) const {
  const auto visitor = [](lysc_node* node, void* function, ly_bool* /*skip_children*/) {
    (*static_cast<std::function<void(lysc_node&)>*>(function))(*node);
    return LY_SUCCESS;
  };
  std::uint32_t index = 0;
  while (const lys_module* module = ly_ctx_get_module_iter(get(), &index)) {
    if (module->compiled != nullptr) lysc_module_dfs_full(module, visitor, &visit);
  }
}

void report_errors_at_once(OnError on_error) {
  static OnError report;
  report = std::move(on_error);
  ly_log_options(LY_LOLOG);
  ly_log_level(LY_LLERR);
#if LY_VERSION_MAJOR >= 3
  ly_set_log_clb([](LY_LOG_LEVEL, const char* message, const char* data_path, const char* schema_path,
                    std::uint64_t line) {
    const char* path = data_path != nullptr ? data_path : schema_path != nullptr ? schema_path : "";
    report(error_line(message, line == 0 ? path : fmt::format("{} Line number {}.", path, line)), path);
  });
#else
  ly_set_log_clb(
      [](LY_LOG_LEVEL, const char* message, const char* path) {
        if (path == nullptr) path = "";
        report(error_line(message, path), path);
      },
      /*path=*/1);
#endif
}

std::string Context::take_error() const {
  if (ly_err_first(get()) == nullptr) return {};
  const ly_err_item* error = first_error(get());
  std::string line = error != nullptr ? error_line(error->msg, path_of(*error)) : "";
  forget_errors();
  return line;
}

}  // namespace hello::notif::yang

#endif
