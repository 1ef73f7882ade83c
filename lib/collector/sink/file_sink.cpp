#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "base/errors.hpp"
#include "collector/sink/line_sink.hpp"

namespace hello::sink {
namespace {

void refuse_other_content(const std::string& path) {
  std::error_code ignored;
  char first = '\0';  // A crash can also leave a file that holds only zeros.
  if (std::filesystem::is_regular_file(path, ignored)) std::ifstream(path).get(first);
  if (first != '{' && first != '\0')
    throw UsageError(fmt::format("{} holds something other than records; give another file", path));
}

}  // namespace

SinkType file_sink() {
  return {.name = "file", .target_syntax = "PATH", .open = [](const Settings& settings) {
            refuse_other_content(settings.target);
            return make_line_sink(open_record_file(settings.target), settings);
          }};
}

}  // namespace hello::sink
