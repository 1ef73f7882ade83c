#include "notif/yang/sid_files.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "notif/yang/source_files.hpp"

namespace hello::notif::yang {
namespace {

using Json = nlohmann::json;

SidItem data_item(const std::string& path) {
  SidItem item{.path = path};
  for (const std::string_view step : split(path, '/')) {
    const Name name = Name::of(step);
    if (!name.module.empty()) item.module = name.module;
    item.local = name.local;
  }
  return item;
}

/// Also reads the form of the drafts before the RFC: no root, `items`, and SIDs as numbers.
SidItems parse_sid_file(const std::string& text) {
  const Json document = Json::parse(text);
  const Json& file =
      document.contains("ietf-sid-file:sid-file") ? document["ietf-sid-file:sid-file"] : document;
  const std::string module = file.at("module-name");
  SidItems items;
  for (const Json& item : file.at(file.contains("items") ? "items" : "item")) {
    const Json& number = item.at("sid");
    const std::string digits =
        number.is_string() ? number.get<std::string>() : std::to_string(number.get<Sid>());
    const auto sid = static_cast<Sid>(to_unsigned(digits).value_or(0));
    if (sid <= 0) throw UsageError(fmt::format("\"{}\" is not a SID", digits));
    const std::string identifier = item.at("identifier");
    if (item.at("namespace") == "data") items[sid] = data_item(identifier);
    if (item.at("namespace") == "identity") items[sid] = {module, identifier, ""};
  }
  return items;
}

}  // namespace

SidItems read_sid_files(const std::string& folder, std::vector<std::string>& skipped) {
  SidItems all;
  for (const std::string& path : find_files(folder, ".sid")) {
    try {
      SidItems items = parse_sid_file(read_text_file(path));
      for (const auto& [sid, item] : items) {
        const auto known = all.find(sid);
        if (known == all.end() || (known->second.module == item.module && known->second.local == item.local))
          continue;
        throw UsageError(
            fmt::format("SID {} already stands for {}:{}", sid, known->second.module, known->second.local));
      }
      all.merge(items);
    } catch (const std::exception& error) {
      skipped.push_back(printable(fmt::format("{}: {}", path, error.what()), 1000));
    }
  }
  return all;
}

}  // namespace hello::notif::yang
