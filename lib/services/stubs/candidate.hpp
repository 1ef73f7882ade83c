#pragma once

#include <optional>
#include <string>

#include "server/fields.hpp"
#include "services/stubs/stub.hpp"

namespace hello::server::stubs {

/// A request that is being compared with stubs. Each of its parts is decoded once, when a stub first asks.
class Candidate {
 public:
  /// Space that one event loop reuses for all its requests.
  struct Scratch {
    Fields query;
    Fields cookies;
    Fields form;
    std::string url;
  };

  Candidate(const http::Request& incoming, Scratch& scratch, http::MemoryBudget::Share& memory)
      : request(incoming), scratch_(scratch), allowance_{memory}, inflated_memory_(memory) {}
  Candidate(const Candidate&) = delete;
  Candidate& operator=(const Candidate&) = delete;
  ~Candidate();

  /// The path, with the query if `pattern` is about both.
  std::string_view url_for(const UrlPattern& pattern);

  bool has_method(const RequestPattern& pattern) const {
    return pattern.method.empty() || pattern.method == request.method ||
           (pattern.takes_head_too && request.method == "HEAD");
  }
  bool has_url(const UrlPattern& pattern);
  /// Call it only if `has_url(url)`. Throws an HttpError, or a UsageError for too many fields or damaged
  /// gzip.
  bool meets(const Condition& condition, const UrlPattern& url);

  const http::Request& request;

 private:
  bool matches(const Condition& condition, std::optional<std::string_view> value);
  /// Of a name that repeats, one matching value is enough.
  bool any_matches(const Condition& condition, const Fields& fields);
  bool any_header_matches(const Condition& condition);
  /// Inflated, if it was sent compressed.
  std::string_view body();
  std::string_view form_body();

  Scratch& scratch_;
  Allowance allowance_;
  http::MemoryBudget::Claim inflated_memory_;
  std::optional<std::string> inflated_;
  std::optional<Subject> body_;
  bool has_read_url_ = false;
  bool has_read_query_ = false;
  bool has_read_cookies_ = false;
  bool has_read_form_ = false;
};

}  // namespace hello::server::stubs
