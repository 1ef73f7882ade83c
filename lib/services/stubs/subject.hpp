#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "http/server/memory_budget.hpp"
#include "json/value.hpp"

namespace hello::server::stubs {

/// Says that a request cannot be compared with the stubs within the limits, and what to answer it.
struct Refusal {
  int status;
  std::string_view cause;
};

/// A value from a request that matchers test. It is parsed once, however many of them ask.
class Subject {
 public:
  /// `value` is empty if the request does not have it.
  Subject(std::optional<std::string_view> value, http::MemoryBudget::Share& share)
      : text(value), memory(share), claim_(share) {}

  // Null if the text is missing or is not such a document. Both throw a Refusal.
  const json::Value* json();
  /// As `canonical_xml` gives it.
  const std::string* xml();

  const std::optional<std::string_view> text;
  http::MemoryBudget::Share& memory;

 private:
  /// Has the budget cover a parsed form that takes `bytes_per_mark` for each of `marks` in the text.
  void claim(std::string_view marks, std::size_t bytes_per_mark);

  http::MemoryBudget::Claim claim_;
  std::optional<json::Value> json_;
  std::optional<std::string> xml_;
  bool has_tried_json_ = false;
  bool has_tried_xml_ = false;
};

}  // namespace hello::server::stubs
