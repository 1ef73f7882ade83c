#pragma once

#include <functional>
#include <map>
#include <string>

#include "services/stubs/json.hpp"

namespace hello::server::stubs {

/// What `equalToJson` expects: a document, which may hold placeholders such as `${json-unit.any-string}`.
class JsonPattern {
 public:
  struct Leniency {
    bool ignores_array_order = false;
    bool ignores_extra_elements = false;
  };

  /// Throws a UsageError for a placeholder that is not supported.
  JsonPattern(Json expected, Leniency leniency);

  bool matches(const Json& actual) const { return is_equal(expected_, actual); }

 private:
  void read_placeholders(const Json& value);
  bool is_equal(const Json& expected, const Json& actual) const;
  bool has_equal_members(const Json& expected, const Json& actual) const;
  bool has_equal_items(const Json& expected, const Json& actual) const;

  Json expected_;
  Leniency leniency_;
  std::map<std::string, std::function<bool(const Json&)>> placeholders_;  ///< By their whole text.
};

}  // namespace hello::server::stubs
