#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <iterator>
#include <map>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "json/document.hpp"
#include "services/stubs/mapping.hpp"

namespace hello::server::stubs {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestMappingFile = 16 * kMiB;
constexpr std::size_t kLargestTotal = 256 * kMiB;
constexpr std::size_t kMostStubs = 100'000;

/// The `__files` beside the mappings in `folder`, or else beside the `mappings` folder that they are in.
fs::path body_folder_for(const fs::path& folder) {
  if (fs::is_directory(folder / "__files")) return folder / "__files";
  for (fs::path each = fs::canonical(folder); each.has_relative_path(); each = each.parent_path()) {
    if (each.filename() == "mappings") return each.parent_path() / "__files";
  }
  return folder / "__files";
}

/// Hidden entries are left out: editors keep drafts in them, and Kubernetes a second copy of each file.
std::vector<fs::path> mapping_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
       entry != end; ++entry) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "__files") {
      entry.disable_recursion_pending();
    } else if (iequals(entry->path().extension().string(), ".json") && !entry->is_directory()) {
      files.push_back(entry->path());
    }
  }
  if (files.empty())
    throw UsageError(fmt::format("there is no .json file under '{}'", printable(folder.string())));
  std::ranges::sort(files);
  return files;
}

class Loader {
 public:
  explicit Loader(fs::path body_folder) : body_folder_(std::move(body_folder)) {}

  std::vector<Stub> load(const std::vector<fs::path>& files) {
    std::vector<Stub> stubs;
    for (const fs::path& file : files) {
      // Reading a pipe could wait for ever, and would find it empty at a reload.
      if (fs::exists(file) && !fs::is_regular_file(file))
        throw UsageError(fmt::format("'{}' is not a regular file", printable(file.string())));
      const std::string text = counted(read_text_file(file, kLargestMappingFile));
      std::vector<Stub> read =
          read_mappings(text, file.string(), [this](const std::string& name) { return body(name); });
      std::ranges::move(read, std::back_inserter(stubs));
      check_total_size();  // Within a mapping, passing it only makes that stub a 501.
      if (stubs.size() > kMostStubs) throw UsageError("there are more stubs than the limit of 100,000");
    }
    return stubs;
  }

 private:
  void check_total_size() const {
    if (total_size_ > kLargestTotal)
      throw UsageError("the mappings and their body files are over the limit of 256 MiB");
  }

  std::string counted(std::string content) {
    total_size_ += content.size();
    check_total_size();
    return content;
  }

  std::shared_ptr<const std::string> body(const std::string& name) {
    // The system would take it for the end of the name, and read another file.
    if (name.find('\0') != std::string::npos) throw UsageError("a file's name cannot hold a zero byte");
    const fs::path folder = fs::weakly_canonical(fs::absolute(body_folder_));
    // This resolves both .. and symbolic links, so neither can lead out unnoticed.
    std::error_code missing;
    const fs::path file = fs::canonical(folder / name, missing);
    if (!missing && std::ranges::mismatch(folder, file).in1 != folder.end())
      throw UsageError(fmt::format("'{}' lies outside '{}'", printable(name), printable(folder.string())));
    if (missing || !fs::is_regular_file(file))
      throw UsageError(
          fmt::format("there is no file '{}' in '{}'", printable(name), printable(folder.string())));
    std::shared_ptr<const std::string>& bytes = bodies_[file];
    if (!bytes) bytes = std::make_shared<const std::string>(counted(read_file(file)));
    return bytes;
  }

  fs::path body_folder_;
  std::map<fs::path, std::shared_ptr<const std::string>> bodies_;
  std::size_t total_size_ = 0;
};

ScenarioStep read_step(const json::Node& mapping) {
  const auto state = [&](std::string_view name) {
    return mapping[name] ? std::optional(mapping[name].text()) : std::nullopt;
  };
  return {mapping["scenarioName"].text_or_empty(), state("requiredScenarioState"), state("newScenarioState")};
}

Stub read_stub(const json::Node& mapping, std::string_view file, std::size_t line,
               const BodyFileReader& read_body_file) {
  Stub stub{.label = fmt::format("{}:{}", file, line)};
  Obstacles obstacles;
  stub.request = read_request(mapping.require("request"), obstacles);
  stub.is_vague = !obstacles.first.empty();
  // Those from "id" on only describe the stub, or say how WireMock saves it.
  obstacles.allow_only(
      mapping, {"request", "response", "name", "priority", "scenarioName", "requiredScenarioState",
                "newScenarioState", "id", "uuid", "metadata", "persistent", "insertionIndex", "$schema"});
  stub.reply = read_response(mapping.require("response"), read_body_file, obstacles);
  obstacles.attempt([&] {
    if (const auto priority = mapping.find("priority"))
      stub.priority = static_cast<int>(priority->integer(INT_MIN, INT_MAX));
    stub.step = read_step(mapping);
    if (const auto name = mapping.find("name"))
      stub.label = fmt::format("\"{}\" at {}", printable(name->text(), 60), stub.label);
  });
  if (obstacles.first.empty()) return stub;
  stub.obstacle = fmt::format("{}: {}", file, obstacles.first);
  stub.step.new_state.reset();
  stub.reply = {.status = 501,
                .content_type = "text/plain; charset=utf-8",
                .body = std::make_shared<const std::string>(
                    fmt::format("this stub cannot be served: {}\n", stub.obstacle))};
  stub.reply.headers.add("X-Content-Type-Options", "nosniff");
  return stub;
}

}  // namespace

bool Obstacles::attempt(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const UsageError& error) {
    if (first.empty()) first = error.what();
    return false;
  }
}

void Obstacles::allow_only(const json::Node& object, const std::vector<std::string_view>& names) {
  for (const json::Node& member : object.members()) {
    if (&member.value() != object.value().find(member.name()))
      attempt([&] { member.refuse("this member is given twice; keep one"); });
    if (std::ranges::count(names, member.name()) != 0) continue;
    if (!closest_match(member.name(), names).empty())
      member.refuse("unknown member; " + json::suggest(member.name(), names));
    if (member && !(member.value().is_structured() && member.value().items.empty()))
      attempt([&] { member.refuse("this member is not supported"); });
  }
}

std::vector<Stub> load_mappings(const std::string& path) {
  try {
    const fs::path given = fs::canonical(path);
    if (!fs::is_directory(given))
      return Loader(body_folder_for(fs::absolute(path).parent_path())).load({path});
    const fs::path mappings = fs::path(path) / "mappings";
    return Loader(body_folder_for(given))
        .load(mapping_files_in(fs::is_directory(mappings) ? mappings : fs::path(path)));
  } catch (const fs::filesystem_error& error) {
    const std::string where = error.path1().empty() ? path : error.path1().string();
    throw UsageError(fmt::format("cannot read '{}': {}", printable(where), error.code().message()));
  }
}

std::vector<Stub> read_mappings(std::string_view text, std::string_view file,
                                const BodyFileReader& read_body_file) {
  std::size_t counted = 0;
  std::size_t line = 1;
  // Offsets only grow, so the lines are counted once.
  const auto line_of = [&](std::size_t offset) {
    const std::string_view passed = text.substr(counted, std::max(offset, counted) - counted);
    line += static_cast<std::size_t>(std::ranges::count(passed, '\n'));
    counted += passed.size();
    return line;
  };
  try {
    const json::Document document(text, {.allows_comments = true, .null_is_missing = true});
    const json::Node root = document.root();
    if (root.is_array()) root.refuse(R"(write several stubs as {"mappings": [...]})");
    const auto list = root.find("mappings");
    if (list) root.allow_only({"mappings", "meta", "$schema"});
    std::vector<Stub> stubs;
    for (const json::Node& mapping : list ? list->elements() : std::vector{root})
      stubs.push_back(
          read_stub(mapping, printable(file, 1000), line_of(mapping.value().offset), read_body_file));
    return stubs;
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(file, 1000), error.what()));
  }
}

}  // namespace hello::server::stubs
