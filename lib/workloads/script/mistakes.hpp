#pragma once

#include "workloads/script/raw_request.hpp"
#include "workloads/script/wrk_state.hpp"

// Warnings about what a script does that its author is unlikely to have meant. wrk gives none.

namespace hello::load::script {

/// For a thread's state whose top level has run: `init` is about to replace `wrk.request`.
void warn_of_replaced_request(WrkState& state);

/// For a thread's state whose `init` has run: callbacks that nothing calls, and members of `wrk` that
/// nothing reads.
void warn_of_unused_definitions(WrkState& state);

/// Looks at each of one thread's requests, at little cost.
class RequestMistakes {
 public:
  explicit RequestMistakes(Script& script) : script_(script) {}

  void check(const RawRequest& request) {
    if (is_first_) [[unlikely]]
      warn_of_lost_headers(request);
    if (!warned_of_body_ && (request.content_length > 0 || request.is_chunked)) check_method(request);
    if (!warned_of_host_ && !request.has_host) warn_of_missing_host();
    if (!warned_of_origin_ && request.target.front() != '/') check_origin(http::origin_in(request.target));
  }

 private:
  void warn_of_lost_headers(const RawRequest& request);
  void check_method(const RawRequest& request);
  void warn_of_missing_host();
  void check_origin(std::string_view origin);

  Script& script_;
  bool is_first_ = true;
  bool warned_of_body_ = false;
  bool warned_of_host_ = false;
  bool warned_of_origin_ = false;
  std::string own_origin_;  ///< The last spelling of the target's that a request had.
};

}  // namespace hello::load::script
