#include "workloads/common/http_workload.hpp"

namespace hello::load {
namespace {

class RequestWorkload final : public HttpWorkload {
 public:
  explicit RequestWorkload(Planning& planning)
      : HttpWorkload(planning), request_(basis_.request(body_.bytes ? "POST" : "GET", body_.content_type())) {
    request_.body = body_.view();

    planning.config["method"] = request_.method;
    planning.body_size = request_.body.size();
    planning.keeps_path = true;
  }

  std::unique_ptr<User> make_user(UserPlace) const override {
    return std::make_unique<RepeatingUser<>>(basis_, PreparedRequest{&request_, &expectation_});
  }

 private:
  http::ClientRequest request_;
  Expectation expectation_ = checks_.expectation();
};

}  // namespace

/// Sends one fixed request.
WorkloadKind request_workload() {
  return {"request", make_workload<RequestWorkload>, http_and_body_flags()};
}

}  // namespace hello::load
