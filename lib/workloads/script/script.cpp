#include "workloads/script/script.hpp"

#include "base/text.hpp"
#include "cli/secrets.hpp"

namespace hello::load::script {

Script::Script(ScriptSettings script_settings, http::Target run_target)
    : settings(std::move(script_settings)),
      target(std::move(run_target)),
      watchdog(settings.file, 1 + settings.threads, target.settings.timeout) {}

std::string Script::note_error(std::string message) {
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

std::string Script::first_error() const {
  const std::scoped_lock lock(mutex_);
  return first_error_;
}

void Script::note_secret(std::string value) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::find(secrets_, value) == secrets_.end()) secrets_.push_back(std::move(value));
}

std::vector<std::string> Script::secrets() const {
  const std::scoped_lock lock(mutex_);
  return secrets_;
}

void Script::warn(std::string code, std::string message) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::find(warnings_, message, &stats::Finding::message) == warnings_.end())
    warnings_.push_back({std::move(code), std::move(message)});
}

std::vector<stats::Finding> Script::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

}  // namespace hello::load::script
