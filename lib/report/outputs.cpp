#include "report/outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/command_line.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "report/intervals.hpp"
#include "report/run_page.hpp"
#include "report/run_text.hpp"
#include "report/sweep_report.hpp"
#include "stats/result_json.hpp"

namespace hello::report {
namespace {

/// What goes into each file. Only those that are wanted are called.
struct Contents {
  std::function<std::string()> json;
  std::function<std::string()> csv;
  std::function<std::string()> html;
  std::function<std::string()> hlog;
};

struct File {
  std::string_view flag;
  std::string path;
  std::function<std::string()> Contents::*content;
};

std::vector<File> wanted_files(const Outputs& outputs) {
  std::vector<File> files{{"json", outputs.json, &Contents::json},
                          {"csv", outputs.csv, &Contents::csv},
                          {"html", outputs.html, &Contents::html},
                          {"hlog", outputs.hlog, &Contents::hlog}};
  std::erase_if(files, [](const File& file) { return file.path.empty(); });
  return files;
}

bool is_standard_output(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
}

std::filesystem::path destination(const std::string& path) {
  if (is_standard_output(path)) return "-";
  std::error_code error;
  auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? std::filesystem::path(path) : resolved;
}

void write_report(const Outputs& outputs, const std::string& text, const Contents& contents) {
  const std::vector<File> files = wanted_files(outputs);
  std::vector<std::string> problems;
  // Files come first: a reader of standard output that has gone away may end this process.
  for (const bool to_standard_output : {false, true}) {
    for (const File& file : files) {
      if (is_standard_output(file.path) != to_standard_output) continue;
      const std::string content = (contents.*file.content)();
      try {
        write_file(file.path, content);
      } catch (const UsageError& error) {
        problems.push_back(fmt::format("--{}: {}", file.flag, error.what()));
        if (file.content == &Contents::json && write_all(STDERR_FILENO, content) == 0) {
          problems.back() += " (the result is on standard error instead)";
        }
      }
    }
  }
  const bool taken = std::ranges::any_of(files, is_standard_output, &File::path);
  if (const int error = write_all(taken ? STDERR_FILENO : STDOUT_FILENO, text);
      error != 0 && error != EPIPE) {
    problems.push_back("cannot write the report: " + errno_text(error));
  }
  if (!problems.empty()) throw UsageError(fmt::format("{}", fmt::join(problems, "; ")));
}

}  // namespace

void check_outputs(const Outputs& outputs) {
  std::map<std::filesystem::path, std::string_view> taken;
  for (const File& file : wanted_files(outputs)) {
    for_flag(file.flag, [&] { check_writable(file.path); });
    const auto [other, is_new] = taken.emplace(destination(file.path), file.flag);
    if (!is_new && file.path != "/dev/null") {
      throw UsageError(fmt::format("--{} and --{} both write to {}; give each its own file", other->second,
                                   file.flag,
                                   file.path == "-" ? "standard output" : "'" + printable(file.path) + "'"));
    }
  }
}

void write_outputs(const Outputs& outputs, const stats::Result& result, const stats::Verdict& verdict) {
  write_report(outputs, run_text(result, verdict),
               {.json = [&] { return stats::to_json(result, verdict) + "\n"; },
                .csv = [&] { return intervals_csv(result); },
                .html = [&] { return run_page(result, verdict); },
                .hlog = [&] { return intervals_hlog(result); }});
}

void write_outputs(const Outputs& outputs, const Sweep& sweep) {
  if (!outputs.json.empty() || !outputs.hlog.empty()) {
    throw UsageError(
        "--json and --hlog hold one result, but there are several; use --csv or --html, or merge shards");
  }
  write_report(outputs, sweep_text(sweep),
               {.csv = [&] { return sweep_csv(sweep); }, .html = [&] { return sweep_page(sweep); }});
}

}  // namespace hello::report
