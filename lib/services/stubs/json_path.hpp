#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "json/value.hpp"
#include "services/stubs/subject.hpp"

namespace hello::server::stubs {

/// A JSONPath expression, in the part of WireMock's dialect that the manual lists.
struct JsonPath {
  using Nodes = std::vector<const json::Value*>;

  struct Step {
    /// Adds what the step selects from `node`. `root` holds the whole document.
    std::function<void(const json::Value& node, Subject& root, Nodes& selected)> select;
    bool descends = false;  ///< It follows `..`, so it also applies to everything inside the node.
  };

  /// Throws a UsageError that quotes where the expression is malformed or not supported.
  static JsonPath parse(std::string_view text);

  /// The values that the path leads to from `start`. `length` holds the one that `.length()` makes.
  /// Throws an HttpError.
  Nodes select(const json::Value& start, Subject& root, json::Value& length) const;

  std::vector<Step> steps;
  bool is_definite = true;  ///< It leads to one value at most.
  bool ends_in_length = false;
};

}  // namespace hello::server::stubs
