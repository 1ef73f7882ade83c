#if HELLO_WITH_YANG

#include "notif/yang/context.hpp"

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

std::string location_of(const ly_err_item& error, bool with_line) {
  const std::string_view path = path_of(error);
  if (!with_line || error.line == 0) return std::string(path);
  return fmt::format("{}{}Line number {}.", path, path.empty() ? "" : " ", error.line);
}
#else
std::string_view path_of(const ly_err_item& error) {
  return error.path != nullptr ? error.path : "";
}

std::string location_of(const ly_err_item& error, bool with_line) {
  const std::string_view location = path_of(error);
  if (with_line) return std::string(location);
  if (location.starts_with("Line number")) return {};
  return std::string(location.substr(0, location.rfind(", line number")));
}
#endif

/// Null if there are only warnings.
const ly_err_item* first_error(const ly_ctx* context) {
  const ly_err_item* error = ly_err_first(context);
  while (error != nullptr && error->level != LY_LLERR) error = error->next;
  return error;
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

std::string Context::parse(const std::string& text) {
  const char* all_features[] = {"*", nullptr};
  const Input input(text);
  return cause_of(lys_parse(get(), input.get(), LYS_IN_YANG, all_features, nullptr));
}

std::string Context::compile() {
  return cause_of(ly_ctx_compile(get()));
}

Context::Suspect Context::suspect() const {
  Suspect suspect;
  // Such as /a:box/b:size, or /c:{deviation='/prefix:box'}, where the braces hold no module's name.
  for (std::string_view rest = failed_at_; !rest.empty();) {
    const std::string_view step = take_until(rest, '/');
    const std::size_t colon = step.find(':');
    const std::size_t brace = step.find('{');
    if (colon < brace) suspect.module = step.substr(0, colon);
    if (brace == std::string_view::npos) continue;
    if (colon + 1 == brace &&
        (step.substr(brace).starts_with("{deviation=") || step.substr(brace).starts_with("{augment="))) {
      suspect.is_certain = true;
      break;
    }
    if (!step.ends_with('}')) take_until(rest, '}');
  }
  return suspect;
}

std::string Context::cause_of(LY_ERR status) {
  const ly_err_item* error = first_error(get());
  failed_at_ = error != nullptr ? path_of(*error) : "";
  const std::string cause = take_error(/*with_line=*/true);
  if (status == LY_SUCCESS) return {};
  return cause.empty() ? "libyang rejects it, and gives no reason" : cause;
}

std::string Context::take_error(bool with_line) const {
  if (ly_err_first(get()) == nullptr) return {};
  const ly_err_item* error = first_error(get());
  std::string line;
  if (error != nullptr) {
    line = trim(printable(error->msg, 300) + " " + printable(location_of(*error, with_line), 500));
  }
  forget_errors();
  return line;
}

}  // namespace hello::notif::yang

#endif
