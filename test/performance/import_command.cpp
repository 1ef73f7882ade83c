#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "commands.hpp"
#include "import/recording.hpp"

namespace hello::performance {
namespace {

namespace import = load::import;

constexpr Flag<http::parse_url> kOrigin{
    {"origin", "Keep the requests to this origin, like https://api.example.com. Default: the first page's."}};
constexpr Switch kStaticFiles{
    {"static_files", "Also keep the requests for scripts, styles, images and fonts."}};
constexpr std::size_t kLargestRecording = 512 * kMiB;

int import_recording(const CommandLine& command_line) {
  if (command_line.operands().empty())
    throw UsageError("name a HAR file or a file of curl commands, or - for standard input");
  command_line.forbid_operands(1);
  import::Selection selection{.keep_static_files = command_line[kStaticFiles]};
  selection.origin = command_line.find(kOrigin);

  const std::string path =
      command_line.operands().front() == "-" ? "/dev/stdin" : command_line.operands().front();
  std::string text = read_text_file(path, kLargestRecording);
  import::ImportedScenario scenario;
  try {
    import::Recording recording =
        trim(text).starts_with('{') ? import::read_har(std::move(text)) : import::read_curl_commands(text);
    import::select_requests(recording, selection);
    scenario = import::write_scenario(std::move(recording), path.substr(path.rfind('/') + 1));
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(path), error.what()));
  }
  write_file("-", scenario.json);
  fmt::print(stderr, "{}", scenario.advice);
  return 0;
}

}  // namespace

Command import_command() {
  return {{.program = "performance import",
           .usage = R"(
Usage: performance import [flags] FILE

Writes a scenario to standard output, made from a browser's HAR file or from curl commands. It sends
and runs nothing. Credentials become environment variables, and standard error lists what was left out.)",
           .groups = {{"What to keep", {kOrigin, kStaticFiles}}},
           .examples = R"(
  performance import shop.har > shop.json
  performance import - < curl.txt > order.json)"},
          import_recording};
}

}  // namespace hello::performance
