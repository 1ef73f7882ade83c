#include "workloads/lua/program.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/transcode.hpp"
#include "cli/secrets.hpp"

namespace hello::load::lua {

Source read_source(const std::string& path) {
  const std::string bytes = read_file(path);
  std::string converted;
  return {path, std::string(to_utf8(bytes, "", converted))};
}

Program::Program(Source read, std::uint32_t threads, Duration limit, std::vector<std::string> secrets)
    : source(std::move(read)), watchdog(source.file, 1 + threads, limit), secrets_(std::move(secrets)) {}

std::string Program::note_error(std::string message) {
  constexpr std::size_t kLongestError = 450;
  strike_out(message, secrets());
  // `token.lua:3:` would read as a secret's name and its value, so the place is kept apart.
  const std::size_t place_end = std::min(message.find(": "), message.size());
  const std::size_t cause = std::min(place_end + 2, message.size());
  message = printable(message.substr(0, cause) + without_secrets(message.substr(cause)), kLongestError);
  const std::scoped_lock lock(mutex_);
  if (first_error_.empty()) first_error_ = message;
  return message;
}

std::string Program::first_error() const {
  const std::scoped_lock lock(mutex_);
  return first_error_;
}

void Program::blame(stats::Result& result) const {
  const std::string error = first_error();
  if (error.empty() || result.failed_part == "the script") return;
  result.findings.push_back({"script_failed", "The script failed, so this run cannot pass."});
  result.complete = false;
  result.internal_error = error;
  result.failed_part = "the script";
}

void Program::note_secret(std::string value) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::find(secrets_, value) == secrets_.end()) secrets_.push_back(std::move(value));
}

std::vector<std::string> Program::secrets() const {
  const std::scoped_lock lock(mutex_);
  return secrets_;
}

void Program::warn(stats::FindingCode code, std::string message) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::find(warnings_, message, &stats::Finding::message) == warnings_.end())
    warnings_.push_back({code, std::move(message)});
}

std::vector<stats::Finding> Program::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

}  // namespace hello::load::lua
