#pragma once

#include <functional>
#include <map>
#include <string>

#include "json/value.hpp"
#include "services/stubs/subject.hpp"

namespace hello::server::stubs {

/// What `equalToJson` expects: a document, which may hold placeholders such as `${json-unit.any-string}`.
class JsonPattern {
 public:
  struct Leniency {
    bool ignores_array_order = false;
    bool ignores_extra_elements = false;
  };

  /// Throws a UsageError for a placeholder that is not supported.
  JsonPattern(json::Value expected, Leniency leniency);

  /// Throws an HttpError.
  bool matches(const json::Value& actual, Allowance& allowance) const {
    return is_equal(expected_, actual, allowance);
  }

 private:
  class Assignment;

  void read_placeholders(const json::Value& value);
  bool is_equal(const json::Value& expected, const json::Value& actual, Allowance& allowance) const;
  bool has_equal_members(const json::Value& expected, const json::Value& actual, Allowance& allowance) const;
  bool has_equal_items(const json::Value& expected, const json::Value& actual, Allowance& allowance) const;

  json::Value expected_;
  Leniency leniency_;
  std::map<std::string, std::function<bool(const json::Value&)>> placeholders_;  ///< By their whole text.
};

}  // namespace hello::server::stubs
