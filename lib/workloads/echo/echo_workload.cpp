#include "workloads/common/http_workload.hpp"
#include "workloads/common/payload.hpp"

namespace hello::load {
namespace {

class EchoWorkload final : public HttpWorkload {
 public:
  explicit EchoWorkload(Planning& planning)
      : HttpWorkload(planning),
        payloads_(planning),
        request_(basis_.request("POST", "application/octet-stream")) {
    traits.checks_body = planning.keeps_path = true;
    planning.body_size = payloads_.size();
  }

  std::unique_ptr<User> make_user(UserPlace) const override { return std::make_unique<Echoes>(*this); }

 private:
  class Echoes final : public RequestUser<> {
   public:
    explicit Echoes(const EchoWorkload& workload)
        : RequestUser(workload.basis_),
          payloads_(workload.payloads_),
          request_(workload.request_),
          expectation_{workload.checks_.statuses} {}

    PreparedRequest prepare(std::uint64_t number) override {
      expectation_.body = request_.body = payloads_.all_different(number, stamp_);
      return {&request_, &expectation_};
    }

   private:
    const Payloads& payloads_;
    http::ClientRequest request_;
    Expectation expectation_;
    Payloads::Stamp stamp_{};
  };

  Payloads payloads_;
  http::ClientRequest request_;
};

}  // namespace

/// Posts a stamped random payload, and expects it back.
WorkloadKind echo_workload() {
  return {"echo", make_workload<EchoWorkload>, http_flags({kPayloadSize})};
}

}  // namespace hello::load
