#pragma once

#include <functional>

#include "json/node.hpp"
#include "services/stubs/subject.hpp"

namespace hello::server::stubs {

/// Tests one value of a request. Any thread may call it.
using Matcher = std::function<bool(Subject&)>;

/// Reads an object such as `{"contains": "x"}`. Throws a MappingError.
Matcher read_matcher(const json::Node& object);

}  // namespace hello::server::stubs
