#pragma once

#include "base/errors.hpp"
#include "services/stubs/mapping.hpp"

namespace hello::server::stubs {

/// Reads `text` as the mapping file m.json, which has no body files.
inline std::vector<Stub> stubs_from_text(std::string_view text) {
  return read_mappings(text, "m.json", [](const std::string&) -> std::shared_ptr<const std::string> {
    throw UsageError("no files");
  });
}

}  // namespace hello::server::stubs
