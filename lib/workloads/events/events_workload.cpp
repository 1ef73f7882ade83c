#include "cli/flag_values.hpp"
#include "workloads/common/http_workload.hpp"
#include "workloads/events/event_reader.hpp"
#include "workloads/http/stream.hpp"

namespace hello::load {
namespace {

std::string parse_event_ids(std::string_view text) {
  const std::vector<std::string_view> rules = {"rising", "consecutive", "any"};
  return std::string(rules[parse_choice(text, rules)]);
}

constexpr Flag<parse_event_ids> kEventIds{
    {"event_ids", "What events' ids must be: rising, consecutive (a gap fails) or any. Default: rising.", "",
     Option::kRecorded}};

EventIds event_ids_of(const CommandLine& arguments) {
  const std::optional<std::string> rule = arguments.find(kEventIds);
  return rule == "any" ? EventIds::kAny : rule == "consecutive" ? EventIds::kConsecutive : EventIds::kRising;
}

class EventsWorkload final : public HttpWorkload {
 public:
  explicit EventsWorkload(Planning& planning)
      : HttpWorkload(planning),
        expected_messages_(planning.arguments.find(kExpectMessages)),
        ids_(event_ids_of(planning.arguments)) {
    check_room_for_streams(planning);
    if (planning.named != Planning::Named::kUrlWithPath) basis_.url.set_path("/events");
    request_ = basis_.request(body_.bytes ? "POST" : "GET", body_.bytes ? "application/json" : "");
    if (!request_.headers.find("Accept")) request_.headers.add("Accept", "text/event-stream");
    request_.body = body_.view();
    expectation_.headers = event_stream_expectation(checks_.statuses).headers;
    traits.checks_body = planning.keeps_path = true;
    planning.basis.url = basis_.url;
    planning.body_size = request_.body.size();
    planning.config["method"] = request_.method;
  }

  std::unique_ptr<User> make_user(UserPlace) const override { return std::make_unique<Subscriber>(*this); }

 private:
  class Subscriber final : private EventReader, public RequestUser<Stream> {
   public:
    explicit Subscriber(const EventsWorkload& workload)
        : EventReader(workload.expected_messages_, workload.ids_),
          RequestUser(workload.basis_, static_cast<StreamReader&>(*this), workload.figures_),
          workload_(workload) {}

    PreparedRequest prepare(std::uint64_t) override {
      reset();
      return {&workload_.request_, &workload_.expectation_};
    }

   private:
    const EventsWorkload& workload_;
  };

  const StreamFigures figures_{traits.figures};
  const std::optional<std::uint64_t> expected_messages_;
  const EventIds ids_;
  http::ClientRequest request_;
  Expectation expectation_ = checks_.expectation();
};

}  // namespace

/// Follows streams of Server-Sent Events. A request is one stream.
WorkloadKind events_workload() {
  return {.name = "events",
          .make = make_workload<EventsWorkload>,
          .options = http_and_body_flags({kExpectMessages, kEventIds}),
          .longest_trial = std::chrono::seconds(2)};
}

}  // namespace hello::load
