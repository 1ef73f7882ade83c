#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "http/server/memory_budget.hpp"
#include "json/node.hpp"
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

/// A text that is the same for two documents exactly if `equalToXml` holds them equal. It leaves out
/// comments, blanks around text, namespace prefixes, and the order of attributes and of elements with
/// different names.
///
/// Throws a UsageError if the document is not well-formed, has a DOCTYPE, or is nested more than 128 deep.
std::string canonical_xml(std::string_view document);

/// Tests one value of a request. Any thread may call it.
using Matcher = std::function<bool(Subject&)>;

/// Reads an object such as `{"contains": "x"}`. Throws a json::Error.
Matcher read_matcher(const json::Node& object);

std::string base64_bytes_of(const json::Node& value);

}  // namespace hello::server::stubs
