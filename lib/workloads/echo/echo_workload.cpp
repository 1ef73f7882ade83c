#include "workloads/common/payload.hpp"

namespace hello::load {
namespace {

class EchoWorkload final : public Workload {
 public:
  EchoWorkload(const WorkloadSettings& settings, const http::Url& url)
      : payloads_(settings),
        request_(base_request(settings, url, "POST", "application/octet-stream")),
        statuses_(settings.expected_statuses) {}

  std::unique_ptr<User> make_user(std::uint64_t) const override { return std::make_unique<Echoes>(*this); }
  bool checks_body() const override { return true; }
  void describe(stats::Config& config) const override {
    config["payload_size"] = static_cast<std::int64_t>(payloads_.size());
  }

 private:
  class Echoes final : public User {
   public:
    explicit Echoes(const EchoWorkload& workload)
        : payloads_(workload.payloads_), request_(workload.request_), expectation_{workload.statuses_} {}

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
  StatusSet statuses_;
};

}  // namespace

/// Posts a stamped random payload, and expects it back.
std::unique_ptr<Workload> make_echo_workload(const WorkloadSettings& settings, const http::Target& target) {
  return std::make_unique<EchoWorkload>(settings, target.settings.url);
}

}  // namespace hello::load
