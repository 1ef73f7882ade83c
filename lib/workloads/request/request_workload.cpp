#include "workloads/request/request_workload.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "workloads/common/repeating_user.hpp"

namespace hello::load {
namespace {

class RequestWorkload final : public Workload {
 public:
  RequestWorkload(const WorkloadSettings& settings, const http::Url& url)
      : settings_(settings),
        request_(base_request(settings, url, settings.body ? "POST" : "GET", default_content_type(settings))),
        expectation_{.statuses = settings.expected_statuses, .body_contains = settings.expected_text} {
    if (settings_.payload_size) {
      throw UsageError(
          "--payload_size and --workload=request contradict each other: give the body with --body or "
          "--body_file");
    }
    if (settings_.body) request_.body = http::Body(*settings_.body);
    if (settings_.expected_body) expectation_.body = http::Body(*settings_.expected_body);
  }

  std::unique_ptr<User> make_user(std::uint64_t) const override {
    return std::make_unique<RepeatingUser>(PreparedRequest{&request_, &expectation_});
  }

  bool checks_body() const override { return expectation_.body || !expectation_.body_contains.empty(); }
  void describe(stats::Config& config) const override { config["method"] = request_.method; }

 private:
  WorkloadSettings settings_;
  http::ClientRequest request_;
  Expectation expectation_;
};

}  // namespace

std::string_view default_content_type(const WorkloadSettings& settings) {
  if (!settings.body) return "";
  if (const auto encoding = notif::encoding_of_file(settings.body_file))
    return notif::MediaType{*encoding}.name();
  const std::string file = to_lower(settings.body_file);
  return file.empty() || file.ends_with(".txt") ? "text/plain" : "application/octet-stream";
}

/// Sends one fixed request.
std::unique_ptr<Workload> make_request_workload(const WorkloadSettings& settings,
                                                const http::Target& target) {
  return std::make_unique<RequestWorkload>(settings, target.settings.url);
}

}  // namespace hello::load
