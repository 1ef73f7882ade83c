#if HELLO_WITH_YANG

#include "notif/yang_context.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace hello::notif {
namespace {

namespace fs = std::filesystem;

/// libyang reads a submodule only when its module includes it.
bool is_submodule(std::string_view text) {
  for (text = trim(text); text.starts_with("//") || text.starts_with("/*"); text = trim(text)) {
    const std::string_view closer = text[1] == '/' ? "\n" : "*/";
    const std::size_t end = text.find(closer, 2);
    if (end == std::string_view::npos) return false;
    text.remove_prefix(end + closer.size());
  }
  return text.starts_with("submodule");
}

std::string module_name(std::string_view file_stem) {
  return std::string(take_until(file_stem, '@'));
}

/// Lines count within a part of the body that the sender never saw on its own.
std::string_view without_line(std::string_view location) {
  return location.starts_with("Line number") ? "" : location.substr(0, location.rfind(", line number"));
}

}  // namespace

YangInput::YangInput(const std::string& text) : input_(nullptr, [](ly_in* input) { ly_in_free(input, 0); }) {
  ly_in* input = nullptr;
  if (ly_in_new_memory(text.c_str(), &input) != LY_SUCCESS) throw std::bad_alloc();
  input_.reset(input);
}

YangContext::YangContext(const std::string& folder) : context_(nullptr, ly_ctx_destroy) {
  read_folder(folder);
  ly_log_options(LY_LOSTORE);
  ly_ctx* context = nullptr;
  constexpr auto kOptions = LY_CTX_NO_YANGLIBRARY | LY_CTX_DISABLE_SEARCHDIRS | LY_CTX_ENABLE_IMP_FEATURES |
                            LY_CTX_EXPLICIT_COMPILE;
  if (ly_ctx_new(nullptr, kOptions, &context) != LY_SUCCESS) throw UsageError("libyang could not start");
  context_.reset(context);

  // Imports come from the text that we have read, because libyang stumbles over a byte-order mark.
  const auto import = [](const char* module, const char* revision, const char* submodule,
                         const char* sub_revision, void* self, LYS_INFORMAT* format, const char** text,
                         ly_module_imp_data_free_clb* free_text) {
    const bool is_part = submodule != nullptr;
    const File* file = static_cast<YangContext*>(self)->find(is_part ? submodule : module,
                                                             is_part ? sub_revision : revision);
    if (file == nullptr) return LY_ENOTFOUND;
    *format = LYS_IN_YANG;
    *text = file->text.c_str();
    *free_text = nullptr;
    return LY_SUCCESS;
  };
  ly_ctx_set_module_imp_clb(context, import, this);

  std::set<std::string> loaded;
  for (const auto& [stem, file] : files_) {
    if (!is_submodule(file.text) && loaded.insert(module_name(stem)).second) parse(file.text, file.path);
  }
  module_count_ = loaded.size();
  if (loaded.empty()) throw UsageError(fmt::format("there is no module (a .yang file) in {}", folder));
  compile(folder);
}

void YangContext::read_folder(const std::string& folder) {
  try {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      const fs::path& path = entry.path();
      const std::string stem = path.stem();
      if (!iequals(path.extension().string(), ".yang") || stem.starts_with('.')) continue;
      files_[stem] = {path, read_text_file(path)};
    }
  } catch (const fs::filesystem_error& error) {
    throw UsageError(fmt::format("cannot read the folder {}: {}", folder, error.code().message()));
  }
}

const YangContext::File* YangContext::find(const std::string& name, const char* revision) const {
  for (const auto& [stem, file] : files_) {
    const bool is_wanted_revision = revision == nullptr || stem == name || stem.ends_with(revision);
    if (module_name(stem) == name && is_wanted_revision) return &file;
  }
  return nullptr;
}

const lys_module& YangContext::parse(const std::string& text, const std::string& origin) {
  const char* all_features[] = {"*", nullptr};
  lys_module* module = nullptr;
  const YangInput input(text);
  const LY_ERR status = lys_parse(get(), input.get(), LYS_IN_YANG, all_features, &module);
  const std::string cause = take_error(/*with_line=*/true);
  if (status != LY_SUCCESS) throw UsageError(fmt::format("{}: {}", origin, cause));
  return *module;
}

void YangContext::compile(const std::string& origin) {
  const LY_ERR status = ly_ctx_compile(get());
  const std::string cause = take_error(/*with_line=*/true);
  if (status != LY_SUCCESS) throw UsageError(fmt::format("{}: {}", origin, cause));
}

const lys_module& YangContext::add(const std::string& text, const std::string& origin) {
  const lys_module& module = parse(text, origin);
  compile(origin);
  return module;
}

std::string YangContext::take_error(bool with_line) const {
  const ly_err_item* error = ly_err_first(get());
  if (error == nullptr) return {};
  while (error != nullptr && error->level != LY_LLERR) error = error->next;
  std::string line;
  if (error != nullptr) {
    const std::string_view location = error->path != nullptr ? error->path : "";
    line = trim(printable(error->msg, 300) + " " +
                printable(with_line ? location : without_line(location), 500));
  }
  forget_errors();
  return line;
}

}  // namespace hello::notif

#endif
