#include "engine/workload.hpp"
#include "workloads/events/event_reader.hpp"

namespace hello::load {
namespace {

class EventsWorkload final : public Workload {
 public:
  EventsWorkload(const WorkloadSettings& settings, const http::Url& url)
      : body_(settings.body.value_or("")),
        expected_body_(settings.expected_body.value_or("")),
        expected_messages_(settings.expected_messages),
        request_(base_request(settings, url, settings.body ? "POST" : "GET",
                              settings.body ? "application/json" : "")),
        expectation_(event_stream_expectation(settings.expected_statuses)) {
    if (!request_.headers.find("Accept")) request_.headers.add("Accept", "text/event-stream");
    request_.body = http::Body(body_);
    expectation_.body_contains = settings.expected_text;
    if (settings.expected_body) expectation_.body = http::Body(expected_body_);
  }

  std::unique_ptr<User> make_user(std::uint64_t) const override {
    return std::make_unique<Subscriber>(*this);
  }
  bool checks_body() const override { return true; }
  void describe(stats::Config& config) const override { config["method"] = request_.method; }

 private:
  class Subscriber final : public User {
   public:
    explicit Subscriber(const EventsWorkload& workload)
        : workload_(workload), reader_(workload.expected_messages_) {}

    PreparedRequest prepare(std::uint64_t) override {
      reader_.reset();
      return {.request = &workload_.request_, .expectation = &workload_.expectation_, .reader = &reader_};
    }

   private:
    const EventsWorkload& workload_;
    EventReader reader_;
  };

  std::string body_;
  std::string expected_body_;
  std::optional<std::uint64_t> expected_messages_;
  http::ClientRequest request_;
  Expectation expectation_;
};

}  // namespace

/// Follows streams of Server-Sent Events. A request is one stream.
std::unique_ptr<Workload> make_events_workload(const WorkloadSettings& settings, const http::Target& target) {
  return std::make_unique<EventsWorkload>(settings, target.settings.url);
}

}  // namespace hello::load
