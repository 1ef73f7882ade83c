#include "report/outputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "cli/flag_values.hpp"
#include "report/comparison.hpp"
#include "report/markdown.hpp"
#include "report/run_report.hpp"
#include "report/sweep_report.hpp"
#include "results/result_json.hpp"

namespace hello::report {
namespace {

using stats::Result;
using stats::Verdict;

// Each tells from the start of a file whether this or an earlier version wrote it.

bool is_our_json(std::string_view start) {
  return start.starts_with(R"({"format":1,"complete":)") || start.starts_with(R"({"format":1,"outcome":)");
}

bool is_our_csv(std::string_view start) {
  const auto columns = split(take_until(start, '\n'), ',');
  const auto has = [&](std::string_view name) { return std::ranges::count(columns, name) != 0; };
  return has("request_rate") && has("p50_ms") && (has("phase") || has("bottleneck"));
}

bool is_our_html(std::string_view start) {
  return start.starts_with(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">)");
}

bool is_our_hlog(std::string_view start) {
  return start.starts_with("#[Histogram log format version 1.3]\n#[StartTime: ") &&
         start.find("Z]\n#[BaseTime: ") != std::string_view::npos;
}

bool is_our_junit(std::string_view start) {
  return start.starts_with("<?xml ") &&
         start.find("\n<testcase classname=\"performance.") != std::string_view::npos;
}

struct Format {
  const char* name;  ///< Also its flag.
  const char* help;
  bool (*is_ours)(std::string_view start);
  std::string (*of_run)(const Result&, const Verdict&);
  std::string (*of_sweep)(const Sweep&) = nullptr;
  std::string (*of_comparison)(const stats::Comparison&) = nullptr;
};

/// Every kind of report. A line here gives it a flag in each command that writes reports.
constexpr Format kFormats[] = {
    {"json", "File for the result as JSON. In any file name, - is standard output and {rank} the shard's.",
     is_our_json,
     [](const Result& result, const Verdict& verdict) {
       return stats::to_json(result, verdict.record()) + "\n";
     },
     nullptr, comparison_json},
    {"csv", "File for a row of figures for each second.", is_our_csv,
     [](const Result& result, const Verdict&) { return intervals_csv(result); }, sweep_csv},
    {"html", "File for a self-contained page with charts.", is_our_html, run_page, sweep_page,
     comparison_page},
    {"markdown", "File for the short form, as Markdown for a pull request.",
     [](std::string_view start) { return start.starts_with(kMarkdownMark); }, run_markdown, nullptr,
     comparison_markdown},
    {"hlog", "File for an HdrHistogram interval log.", is_our_hlog,
     [](const Result& result, const Verdict&) { return intervals_hlog(result); }},
    {"junit", "File for JUnit XML, with a test case for each step and threshold.", is_our_junit, run_junit,
     sweep_junit, comparison_junit},
};

bool is_standard_output(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/fd/1";
}

int text_descriptor(const Outputs& outputs) {
  return takes_standard_output(outputs) ? STDERR_FILENO : STDOUT_FILENO;
}

/// A file or a pipe has no limit.
std::size_t terminal_columns(int descriptor) {
  winsize size{};
  return ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : SIZE_MAX;
}

void write_report(const Outputs& outputs, const std::string& text,
                  const std::function<std::string(const Format&)>& render) {
  std::vector<std::string> problems;
  // Files come first: a reader of standard output that has gone away may end this process.
  for (const bool to_standard_output : {false, true}) {
    for (const Format& format : kFormats) {
      const auto file = outputs.find(format.name);
      if (file == outputs.end() || is_standard_output(file->second) != to_standard_output) continue;
      const std::string content = render(format);
      try {
        // A file of that name may have appeared during the run.
        check_writable(file->second, format.is_ours);
        write_file(file->second, content);
      } catch (const UsageError& error) {
        problems.push_back(fmt::format("--{}: {}", format.name, error.what()));
        if (format.name == std::string_view("json") && write_all(STDERR_FILENO, content) == 0) {
          problems.back() += " (the result is on standard error instead)";
        }
      }
    }
  }
  // After a hang-up there is no terminal to write to.
  if (const int error = write_all(text_descriptor(outputs), text);
      error != 0 && error != EPIPE && stop_signal() != SIGHUP) {
    problems.push_back("cannot write the report: " + errno_text(error));
  }
  if (!problems.empty()) throw UsageError(fmt::format("{}", fmt::join(problems, "; ")));
}

}  // namespace

std::vector<std::string_view> output_formats() {
  std::vector<std::string_view> names;
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return names;
}

const char* output_help(std::string_view name) {
  return std::ranges::find(kFormats, name, &Format::name)->help;
}

bool takes_standard_output(const Outputs& outputs) {
  return std::ranges::any_of(outputs, is_standard_output, &Outputs::value_type::second);
}

std::filesystem::path destination(const std::string& path) {
  if (is_standard_output(path)) return "-";
  std::error_code error;
  auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? std::filesystem::path(path) : resolved;
}

void check_outputs(const Outputs& outputs) {
  std::map<std::filesystem::path, std::string_view> taken;
  for (const Format& format : kFormats) {
    if (!outputs.contains(format.name)) continue;
    const std::string& path = outputs.at(format.name);
    for_flag(format.name, [&] { check_writable(path, format.is_ours); });
    const auto [other, is_new] = taken.emplace(destination(path), format.name);
    if (!is_new && path != "/dev/null") {
      throw UsageError(fmt::format("--{} and --{} both write to {}; give each its own file", other->second,
                                   format.name,
                                   path == "-" ? "standard output" : "'" + printable(path) + "'"));
    }
  }
}

void write_outputs(const Outputs& outputs, const Result& result, const Verdict& verdict) {
  write_report(outputs, run_text(result, verdict, terminal_columns(text_descriptor(outputs))),
               [&](const Format& format) { return format.of_run(result, verdict); });
}

bool can_hold_comparison(std::string_view format) {
  return std::ranges::find(kFormats, format, &Format::name)->of_comparison != nullptr;
}

void write_outputs(const Outputs& outputs, const stats::Comparison& comparison) {
  write_report(outputs, comparison_text(comparison),
               [&](const Format& format) { return format.of_comparison(comparison); });
}

void write_outputs(const Outputs& outputs, const Sweep& sweep) {
  for (const Format& format : kFormats) {
    if (format.of_sweep != nullptr || !outputs.contains(format.name)) continue;
    throw UsageError(fmt::format(
        "--{} holds one result, but there are several; use --csv or --html, or merge shards", format.name));
  }
  write_report(outputs, sweep_text(sweep, terminal_columns(text_descriptor(outputs))),
               [&](const Format& format) { return format.of_sweep(sweep); });
}

}  // namespace hello::report
