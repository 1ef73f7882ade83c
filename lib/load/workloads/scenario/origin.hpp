#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "http/url.hpp"

namespace hello::load::scenario {

/// The one origin that a run loads. It may have two names: the target's, and that in a Host header which the
/// user gave.
struct Origin {
  http::Url url;
  std::string host_header;

  /// The path and query that `reference` leads to from `base_target`. Empty if it is no URL of this origin.
  std::optional<std::string> resolve(std::string_view base_target, std::string_view reference) const;
};

}  // namespace hello::load::scenario
