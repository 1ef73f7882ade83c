#include <fmt/compile.h>

#include <nlohmann/json.hpp>

#include "base/sha256.hpp"
#include "workloads/common/http_workload.hpp"
#include "workloads/common/payload.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kLongestAnswer = 1024;

/// Another server may space or order the members differently, or add some.
bool says_the_same(std::string_view answer, const std::string& expected) {
  const auto got = nlohmann::json::parse(answer, nullptr, /*allow_exceptions=*/false);
  const auto wanted = nlohmann::json::parse(expected);
  const auto agrees = [&](const char* member) {
    return got.contains(member) && got[member] == wanted[member];
  };
  return agrees("bytes") && agrees("sha256");
}

class AckWorkload final : public HttpWorkload {
 public:
  explicit AckWorkload(Planning& planning)
      : HttpWorkload(planning),
        payloads_(planning),
        request_(basis_.request("POST", "application/octet-stream")),
        expectation_{.statuses = checks_.statuses, .keep_body = kLongestAnswer} {
    traits.checks_body = true;
    planning.body_size = payloads_.size();
    if (basis_.url.path() == "/") request_.target.insert(1, "ack");
    const http::Body start = payloads_.common_start();
    common_start_.update(start.excerpt(0, start.size()));
  }

  std::unique_ptr<User> make_user(UserPlace) const override { return std::make_unique<Acks>(*this); }

 private:
  class Acks final : public RequestUser<> {
   public:
    explicit Acks(const AckWorkload& workload)
        : RequestUser(workload.basis_), workload_(workload), request_(workload.request_) {}

    PreparedRequest prepare(std::uint64_t number) override {
      request_.body = workload_.payloads_.with_common_start(number, stamp_);
      return {&request_, &workload_.expectation_};
    }

    std::optional<CheckFailure> check(const ResponseCheck& response) override {
      hash_ = workload_.common_start_;
      hash_.update(request_.body.piece(workload_.payloads_.common_start().size()));
      const Sha256::Hex digest = hash_.finish();
      expected_.clear();
      fmt::format_to(std::back_inserter(expected_), FMT_COMPILE(R"({{"bytes":{},"sha256":"{}"}})"),
                     request_.body.size(), std::string_view(digest.data(), digest.size()));
      const std::string_view answer = response.kept_body();
      const bool whole = answer.size() == response.body_size();
      if (whole && (answer == expected_ || says_the_same(answer, expected_))) return std::nullopt;
      return CheckFailure{"body_mismatch", {expected_, std::string(answer)}};
    }

   private:
    const AckWorkload& workload_;
    http::ClientRequest request_;
    Payloads::Stamp stamp_{};
    Sha256 hash_;
    std::string expected_;
  };

  Payloads payloads_;
  http::ClientRequest request_;
  Expectation expectation_;
  Sha256 common_start_;  ///< Hashed once, so that a request of any size costs only its stamp.
};

}  // namespace

/// Posts a stamped random payload, and expects its size and SHA-256.
WorkloadKind ack_workload() {
  return {"ack", make_workload<AckWorkload>, http_flags({kPayloadSize})};
}

}  // namespace hello::load
