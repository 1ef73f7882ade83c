#include "study/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "json/document.hpp"
#include "judge/verdict.hpp"
#include "report/sweep_report.hpp"
#include "results/result_files.hpp"
#include "results/result_json.hpp"

namespace hello::study {
namespace {

namespace fs = std::filesystem;
using report::SweepRun;

constexpr const char* kManifest = "/study.manifest";
constexpr const char* kInputs = "/.inputs";

bool exists(const std::string& path) {
  return ::access(path.c_str(), F_OK) == 0;
}

/// `run-007-1mbit-xml.json`: the number makes it unique, and the values make it recognisable.
std::string result_name(std::size_t index, const SweepRun& run) {
  std::string values;
  for (const auto& [name, value] : run.varied) {
    values += '-';
    for (const char c : value.substr(0, 24))
      values += std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : '_';
  }
  return fmt::format("run-{:03}{}.json", index + 1, values.substr(0, 100));
}

std::string manifest_text(const Manifest& manifest) {
  constexpr std::size_t kLineWidth = 110;
  json::Value root;
  root.set("format", json::integer(1));
  root.set("command", json::string(manifest.command));
  root.set("inputs", json::string(manifest.inputs));
  root.set("machine", json::string(manifest.machine));
  root.set("date", json::string(manifest.date));
  json::Value& names = root.set("varied", json::array());
  for (const auto& [name, value] : manifest.runs.at(0).varied) names.items.push_back(json::string(name));
  json::Value& runs = root.set("runs", json::array());
  for (const SweepRun& run : manifest.runs) {
    json::Value& entry = runs.items.emplace_back();
    json::Value& values = entry.set("values", json::array());
    for (const auto& [name, value] : run.varied) values.items.push_back(json::string(value));
    entry.set("repeat", json::integer(run.repeat));
    entry.set("failure", json::string(run.failure));
  }
  return root.laid_out(kLineWidth) + "\n";
}

Manifest parse_manifest(std::string_view text) {
  const json::Document document(text, {.advice = "the file is damaged"});
  const json::Node root = document.root();
  if (root["format"].count() != 1) root["format"].refuse("this version reads only format 1");
  Manifest manifest{root["command"].text(), root["inputs"].text(), root["machine"].text(),
                    root["date"].text()};
  const std::vector<json::Node> names = root["varied"].elements(100);
  for (const json::Node& each : root["runs"].nonempty_elements()) {
    SweepRun& run = manifest.runs.emplace_back();
    const std::vector<json::Node> values = each["values"].elements();
    if (values.size() != names.size()) each["values"].refuse("must have one value for each varied flag");
    for (std::size_t i = 0; i < names.size(); ++i) run.varied.emplace_back(names[i].text(), values[i].text());
    run.repeat = static_cast<std::uint32_t>(each["repeat"].count(0, UINT32_MAX));
    run.failure = each["failure"].text();
  }
  return manifest;
}

Manifest read_manifest(const std::string& folder) {
  if (!exists(folder + kManifest))
    throw UsageError(fmt::format("'{}' is a folder that holds no study", printable(folder)));
  const std::string text = read_text_file(folder + kManifest);
  try {
    return parse_manifest(text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("'{}{}' is damaged: {}", printable(folder), kManifest, error.what()));
  }
}

SweepRun summarize(std::size_t index, const SweepRun& planned, const stats::Result& result) {
  SweepRun run = report::summarize_run(result, result_name(index, planned));
  run.varied = planned.varied;
  run.repeat = planned.repeat;
  return run;
}

report::Sweep load(const std::string& folder, const Manifest& manifest) {
  report::Sweep sweep{manifest.runs, manifest.command, manifest.machine, manifest.date};
  for (std::size_t i = 0; i < sweep.runs.size(); ++i) {
    SweepRun& run = sweep.runs[i];
    const std::string file = folder + "/" + result_name(i, run);
    try {
      if (exists(file)) run = summarize(i, run, stats::read_results(file).front());
    } catch (const UsageError& error) {
      run.failure = error.what();
    }
    if (!run.failure.empty()) run.status = SweepRun::Status::kFailed;
  }
  return sweep;
}

bool holds_results(const std::string& folder, bool is_ours) {
  return std::ranges::any_of(fs::directory_iterator(folder), [&](const fs::directory_entry& entry) {
    const std::string name = entry.path().filename();
    const bool is_report = name == "report.html" || name == "results.csv" || name == "charts" ||
                           name == ".scratch" || name == ".inputs";
    return (name.starts_with("run-") && name.ends_with(".json")) || (is_report && !is_ours);
  });
}

}  // namespace

Folder::Folder(std::string path, Manifest manifest) : path_(std::move(path)), manifest_(std::move(manifest)) {
  const auto refuse = [&](std::string_view why) {
    throw UsageError(fmt::format("'{}' {}", printable(path_), why));
  };
  std::error_code error;
  fs::create_directories(path_, error);
  lock_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) refuse("cannot be the study's folder: " + (error ? error.message() : errno_text(errno)));
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    refuse("is in use by a running study");

  if (!exists(path_ + kManifest)) {
    if (holds_results(path_, false))
      refuse("holds files that a study would overwrite; choose another folder");
  } else if (const Manifest old = read_manifest(path_); holds_results(path_, true)) {
    const report::Sweep before = load(path_, old);
    if (std::ranges::none_of(before.runs, &std::string::empty, &SweepRun::file))
      refuse(
          "holds a finished study; to measure again choose another folder, and to see it use 'performance "
          "report'");
    // As it would be read back, in case a value is not UTF-8.
    if (old.command != parse_manifest(manifest_text(manifest_)).command) {
      refuse("holds a different study; choose another folder, or resume it with: " +
             printable(old.command, 2000));
    }
    try {
      inputs_ = Inputs::unchanged_since(path_ + kInputs);
      if (old.inputs != manifest_.inputs) throw UsageError("an input or a hidden value has changed");
    } catch (const UsageError& change) {
      refuse(fmt::format("holds a study that cannot be resumed: {}; choose another folder", change.what()));
    }
    manifest_.date = old.date;
    manifest_.machine = old.machine.find(manifest_.machine) != std::string::npos
                            ? old.machine
                            : old.machine + "; resumed on " + manifest_.machine;
  }
  write_file(path_ + kManifest, manifest_text(manifest_));
  sweep_ = load(path_, manifest_);
  fs::remove_all(scratch(), error);
  if (::mkdir(scratch().c_str(), 0700) != 0) refuse("cannot be written: " + errno_text(errno));
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(scratch(), ignored);
}

void Folder::save_result(std::size_t run, const stats::Result& result,
                         const std::vector<std::string>& files_read, WallTime since) {
  for (const std::string& file : files_read) inputs_.add(file, since);
  inputs_.save(path_ + kInputs);
  sweep_.runs[run] = summarize(run, manifest_.runs[run], result);
  write_file(path_ + "/" + sweep_.runs[run].file,
             to_json(result, judge(result, thresholds_of(result)).record()) + "\n");
}

void Folder::save_failure(std::size_t run, const std::string& why) {
  manifest_.runs[run].failure = why;
  write_file(path_ + kManifest, manifest_text(manifest_));
  sweep_.runs[run] = manifest_.runs[run];
  sweep_.runs[run].status = SweepRun::Status::kFailed;
}

void Folder::save_reports() const {
  write_file(path_ + "/results.csv", report::sweep_csv(sweep_));
  write_file(path_ + "/report.html", report::sweep_page(sweep_));
  for (const auto& [name, chart] : report::sweep_charts(sweep_)) {
    fs::create_directory(path_ + "/charts");
    write_file(fmt::format("{}/charts/{}.svg", path_, name), report::chart_svg(chart));
  }
}

report::Sweep read_sweep(const std::string& folder) {
  return load(folder, read_manifest(folder));
}

std::vector<std::string> result_files(const std::string& folder) {
  const Manifest manifest = read_manifest(folder);
  std::vector<std::string> files;
  for (std::size_t i = 0; i < manifest.runs.size(); ++i) {
    std::string file = folder + "/" + result_name(i, manifest.runs[i]);
    if (exists(file)) files.push_back(std::move(file));
  }
  if (files.empty()) throw UsageError(fmt::format("the study in '{}' has no results yet", printable(folder)));
  return files;
}

std::vector<stats::Result> runs_without_results(const std::string& folder) {
  const Manifest manifest = read_manifest(folder);
  std::vector<stats::Result> results;
  for (std::size_t i = 0; i < manifest.runs.size(); ++i) {
    const SweepRun& run = manifest.runs[i];
    if (!run.failure.empty() && !exists(folder + "/" + result_name(i, run)))
      results.push_back({.study = stats::StudyPlace{run.varied, run.repeat}});
  }
  return results;
}

}  // namespace hello::study
