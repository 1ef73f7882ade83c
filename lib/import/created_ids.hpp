#pragma once

#include "import/recording.hpp"

namespace hello::load::import {

/// The ID that a server gave to something that a POST made. A replay gets another, and must use that one.
struct CreatedId {
  std::string value;
  std::string name;  ///< For its variable.
  std::size_t step = 0;
  std::string pointer;  ///< Its place in that step's JSON response.
  /// For a value so short that it could be anything, such as 7: the path that it must directly follow.
  std::string only_after;
};

/// In the order of `requests`. IDs in lists are left out, since a replay's lists may differ.
std::vector<CreatedId> find_created_ids(const std::vector<RecordedRequest>& requests);

}  // namespace hello::load::import
