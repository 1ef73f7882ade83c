#pragma once

#include "workloads/common/request_flags.hpp"
#include "workloads/http/request.hpp"
#include "workloads/http/transcript.hpp"

namespace hello::load {

/// A workload whose users send with `Request`. `body_` and `checks_` keep their defaults where its kind
/// lacks the flags.
class HttpWorkload : public Workload {
 public:
  /// The run reaches every origin that is in `basis_` by now.
  void get_ready(const http::Target& target) override {
    for (std::size_t i = 1; i < basis_.origins.size(); ++i)
      traits.other_channels.push_back(target.settings.for_origin(basis_.origins[i]));
    if (basis_.transcript != nullptr) basis_.transcript->name_steps(step_names());
  }

 protected:
  explicit HttpWorkload(Planning& planning) : body_(planning), checks_(planning), basis_(planning.basis) {
    traits.checks_body = checks_.checks_body();
    traits.decodes_body = basis_.browser.decodes;
  }

  const GivenBody body_;
  const GivenChecks checks_;
  RequestBasis basis_;  ///< After `body_`, so that it has the body's secrets.
};

}  // namespace hello::load
