#include "results/settings.hpp"

#include <set>

namespace hello::stats {

std::vector<SettingDifference> differing_settings(const Config& first, const Config& second) {
  std::set<std::string> names;
  for (const auto& [name, value] : first) names.insert(name);
  for (const auto& [name, value] : second) names.insert(name);

  // An early result has no digests. In a later one, another setting tells why a digest is absent.
  for (const char* name : {"content_digest", "hidden_digest"}) {
    if (!first.contains(name) || !second.contains(name)) names.erase(name);
  }
  std::vector<SettingDifference> differences;
  for (const std::string& name : names) {
    // As text, because tools that rewrite JSON turn 10.0 into 10.
    const auto text = [&](const Config& config) {
      return config.contains(name) ? config_text(config, name) : "not set";
    };
    if (text(first) != text(second)) differences.push_back({name, text(first), text(second)});
  }
  return differences;
}

}  // namespace hello::stats
