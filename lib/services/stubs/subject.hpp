#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "http/server/memory_budget.hpp"
#include "json/node.hpp"
#include "json/value.hpp"
#include "services/http_error.hpp"

namespace hello::server::stubs {

inline constexpr const char* kNoMemory = "the server holds all that --max_buffered_size allows; try again";

/// What comparing one request with the stubs may take.
struct Allowance {
  /// Counts work that can grow faster than the request does, in steps of about one comparison of two values.
  /// Throws an HttpError before that has held the event loop for long.
  void spend(std::size_t steps) {
    if (steps > steps_left)
      throw HttpError{413,
                      "comparing this body with the stubs takes more than the limit of 10 million steps"};
    steps_left -= steps;
  }
  /// For looking through a value's text, or its members' names.
  void spend_on(const json::Value& value) {
    spend(1 + value.text.size() / 16 + (value.is_object() ? value.items.size() / 8 : 0));
  }

  http::MemoryBudget::Share& memory;
  std::size_t steps_left = 10'000'000;
};

/// A value from a request that matchers test. It is parsed once, however many of them ask.
class Subject {
 public:
  /// `value` is empty if the request does not have it.
  Subject(std::optional<std::string_view> value, Allowance& of_request)
      : text(value), allowance(of_request), claim_(of_request.memory) {}

  // Null if the text is missing or is not such a document. Both throw an HttpError.
  const json::Value* json();
  /// As `canonical_xml` gives it.
  const std::string* xml();

  const std::optional<std::string_view> text;
  Allowance& allowance;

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
