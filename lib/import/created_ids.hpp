#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "import/given_values.hpp"
#include "import/recording.hpp"
#include "json/value.hpp"

namespace hello::load::import {

/// The ID that a server gave to something that a POST made. A replay gets another, and must use that one.
struct CreatedId {
  /// Whether `sent` is this ID. `label` is its field's name or the part of the path before it, and `path` is
  /// that of its request.
  bool is_meant_by(std::string_view sent, std::string_view label, std::string_view path) const;

  std::string value;
  std::string name;  ///< For its variable.
  std::size_t step = 0;
  json::Value capture;
  /// Words for what it identifies. A value as short as 7 could be anything, so it counts only beside one.
  std::vector<std::string> nouns;
};

/// In the order of `requests`.
std::vector<CreatedId> find_created_ids(const std::vector<RecordedRequest>& requests,
                                        const GivenValues& given);

/// Whether `/noun/number` in the request at `step` may be what an earlier POST made, such as one that leads
/// only to a list.
bool may_be_created(const std::vector<RecordedRequest>& requests, std::size_t step, std::string_view noun,
                    std::string_view number);

}  // namespace hello::load::import
