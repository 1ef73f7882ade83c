#include "notif/yang/sid_files.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "json/document.hpp"
#include "notif/yang/source_files.hpp"

namespace hello::notif::yang {
namespace {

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
  const json::Document document(text);
  const json::Node file = document.root().find("ietf-sid-file:sid-file").value_or(document.root());
  const std::string module = file["module-name"].text();
  SidItems items;
  for (const json::Node& item : file[file["items"] ? "items" : "item"].elements()) {
    const auto sid = static_cast<Sid>(to_unsigned(item["sid"].text()).value_or(0));
    if (sid <= 0) item["sid"].refuse(fmt::format("\"{}\" is not a SID", item["sid"].text()));
    const std::string identifier = item["identifier"].text();
    if (item["namespace"].text() == "data") items[sid] = data_item(identifier);
    if (item["namespace"].text() == "identity") items[sid] = {module, identifier, ""};
  }
  return items;
}

}  // namespace

SidItems read_sid_files(const std::string& folder, std::vector<std::string>& skipped) {
  SidItems all;
  for (const std::string& path : find_files(folder, ".sid")) {
    try {
      SidItems items = parse_sid_file(read_regular_file(path));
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
