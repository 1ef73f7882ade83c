#include "server/reloader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <glog/logging.h>

namespace hello::server {

void Reloader::add(std::string name, std::function<void()> reload) {
  entries_.push_back({std::move(name), std::move(reload)});
}

void Reloader::add_in_background(std::string name, std::function<void()> begin) {
  entries_.push_back({std::move(name), std::move(begin), true});
}

std::string Reloader::reload_all() const {
  std::vector<std::string_view> reloaded;
  std::vector<std::string_view> kept;
  std::vector<std::string_view> begun;
  for (const Entry& entry : entries_) {
    try {
      entry.reload();
      (entry.is_in_background ? begun : reloaded).emplace_back(entry.name);
    } catch (const std::exception& error) {
      LOG(ERROR) << "Keeping the old " << entry.name << ": " << error.what();
      kept.emplace_back(entry.name);
    }
  }
  std::vector<std::string> sentences;
  if (!reloaded.empty()) sentences.push_back(fmt::format("Reloaded: {}.", fmt::join(reloaded, ", ")));
  if (!kept.empty()) sentences.push_back(fmt::format("Not reloaded: {}.", fmt::join(kept, ", ")));
  if (!begun.empty()) sentences.push_back(fmt::format("Reloading: {}.", fmt::join(begun, ", ")));
  return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace hello::server
