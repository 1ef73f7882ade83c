#include "notif/yang/source_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "notif/yang/statements.hpp"

namespace hello::notif::yang {
namespace {

namespace fs = std::filesystem;

struct Include {
  std::string name;
  std::string revision;
};

using Includes = std::map<std::string, std::vector<Include>>;  ///< By the path of the file that has them.

void note_top_level(SourceFile& file, const Statement& statement) {
  constexpr std::string_view kNodes[] = {"container", "list",    "leaf",    "leaf-list",
                                         "choice",    "anydata", "anyxml",  "notification",
                                         "rpc",       "uses",    "augment", "deviation"};
  const std::string_view keyword = statement.keyword;
  if (keyword == "revision") file.revision = std::max(file.revision, std::string(statement.argument));
  if (keyword == "belongs-to") file.belongs_to = statement.argument;
  if (keyword == "namespace") file.xml_namespace = statement.argument;
  if (keyword == "import") file.imports.emplace_back(statement.argument);
  if (keyword == "deviation") file.has_deviations = true;
  if (is_among(kNodes, keyword)) file.has_nodes = true;
}

/// Fills in what the file's text declares. A submodule's includes are blanked, and its lines stay.
void scan(SourceFile& file, std::vector<Include>& includes) {
  std::vector<Statement> to_blank;
  std::string_view parent;
  for (const Statement& statement : outline(file.text)) {
    if (statement.depth == 0 && (statement.keyword == "module" || statement.keyword == "submodule")) {
      file.name = statement.argument;
      file.is_submodule = statement.keyword == "submodule";
    } else if (statement.depth == 1) {
      parent = statement.keyword;
      note_top_level(file, statement);
      if (parent == "include") includes.push_back({std::string(statement.argument), ""});
      if (parent == "include" && file.is_submodule) to_blank.push_back(statement);
    } else if (parent == "include" && statement.keyword == "revision-date") {
      includes.back().revision = statement.argument;
    }
  }
  for (const Statement& statement : to_blank) blank(file.text, statement);
}

/// Gives `module` an `include` for each submodule that only its other submodules included.
void add_indirect_includes(SourceFile& module, const SourceFiles& files, const Includes& includes) {
  std::vector<Include> all = includes.at(module.path);
  std::string added;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const SourceFile* submodule = find_source(files, all[i].name, all[i].revision);
    if (submodule == nullptr) continue;
    for (const Include& include : includes.at(submodule->path)) {
      if (std::ranges::find(all, include.name, &Include::name) != all.end()) continue;
      all.push_back(include);
      added += include.revision.empty()
                   ? fmt::format("include {}; ", include.name)
                   : fmt::format("include {} {{ revision-date {}; }} ", include.name, include.revision);
    }
  }
  if (added.empty()) return;
  const std::vector<Statement> statements = outline(module.text);
  module.text.insert(std::ranges::find(statements, "include", &Statement::keyword)->begin, added);
}

}  // namespace

std::vector<std::string> find_files(const std::string& folder, std::string_view extension) {
  std::vector<std::string> paths;
  try {
    for (fs::recursive_directory_iterator entry(folder); entry != fs::end(entry); ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (iequals(entry->path().extension().string(), extension)) {
        paths.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw UsageError(fmt::format("cannot read the folder {}: {}", folder, error.code().message()));
  }
  std::ranges::sort(paths);
  return paths;
}

std::string read_regular_file(const std::string& path) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) throw UsageError("it is not a regular file");
  return read_text_file(path);
}

SourceFiles read_source_files(const std::string& folder, std::vector<std::string>& skipped) {
  SourceFiles files;
  Includes includes;
  for (const std::string& path : find_files(folder, ".yang")) {
    try {
      const std::string stem = fs::path(path).stem();
      SourceFile file{
          .path = path, .text = without_description_and_status(read_regular_file(path)), .name = stem};
      scan(file, includes[path]);
      const std::size_t at = stem.find('@');
      if (file.revision.empty() && at != std::string::npos) file.revision = stem.substr(at + 1);
      files[file.name].push_back(std::move(file));
    } catch (const UsageError& error) {
      skipped.push_back(printable(fmt::format("{}: {}", path, error.what()), 1000));
    }
  }
  for (auto& [name, copies] : files) std::ranges::stable_sort(copies, std::greater(), &SourceFile::revision);
  for (auto& [name, copies] : files) {
    for (SourceFile& file : copies) {
      if (!file.is_submodule) add_indirect_includes(file, files, includes);
    }
  }
  return files;
}

const SourceFile* find_source(const SourceFiles& files, std::string_view name, std::string_view revision) {
  const auto copies = files.find(name);
  if (copies == files.end()) return nullptr;
  for (const SourceFile& file : copies->second) {
    if (revision.empty() || file.revision == revision) return &file;
  }
  return nullptr;
}

}  // namespace hello::notif::yang
