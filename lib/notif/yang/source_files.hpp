#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hello::notif::yang {

/// The text of one module or submodule.
struct SourceFile {
  std::string path;
  std::string text;
  std::string name;      ///< As the text declares it, whatever the file is called.
  std::string revision;  ///< Its newest, or else the one in the file's name, or empty.
  bool is_submodule = false;
  std::string belongs_to;
  std::string xml_namespace;
  std::vector<std::string> imports;
  /// It defines or changes schema nodes, and not only types, groupings and the like.
  bool has_nodes = false;
  bool has_deviations = false;
};

/// By name. Of several files with one name, the newest revision comes first.
using SourceFiles = std::map<std::string, std::vector<SourceFile>, std::less<>>;

/// The files under `folder` that have this extension and are not hidden, in order. Throws a UsageError.
std::vector<std::string> find_files(const std::string& folder, std::string_view extension);

/// Throws a UsageError for a pipe or a device, which might never end.
std::string read_regular_file(const std::string& path);

/// Reads the `.yang` files under `folder`, and adds a line to `skipped` for each that it cannot read.
///
/// The `include` statements of submodules are moved into their module, which means the same. libyang 2.1.30
/// crashes, or misses some, when a submodule includes another that it has not read yet.
SourceFiles read_source_files(const std::string& folder, std::vector<std::string>& skipped);

/// Null if there is none. An empty `revision` asks for the newest.
const SourceFile* find_source(const SourceFiles& files, std::string_view name, std::string_view revision);

}  // namespace hello::notif::yang
