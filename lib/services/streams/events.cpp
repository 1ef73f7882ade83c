#include <fmt/compile.h>
#include <fmt/format.h>

#include <iterator>

#include "base/text.hpp"
#include "http/url.hpp"
#include "server/message_stream.hpp"
#include "server/test_route.hpp"

namespace hello::server {
namespace {

constexpr std::uint64_t kMostEvents = 1'000'000'000 - 1;
constexpr std::uint64_t kLargestEvent = kMiB;

struct EventsQuery {
  std::uint64_t count = 10;  ///< 0 for no end.
  Duration interval{};
  std::uint64_t size = 32;
};

EventsQuery read_query(std::string_view query, const RouteContext& context) {
  EventsQuery asked{.interval = context.message_interval};
  const std::uint64_t largest = std::min<std::uint64_t>(kLargestEvent, context.settings.http.max_body_size);
  for_each_parameter(query, [&](std::string_view name, std::string_view value) {
    if (name == "count") asked.count = count_between(0, kMostEvents)(http::percent_decoded(value));
    if (name == "interval") asked.interval = parse_mean_lag(http::percent_decoded(value));
    if (name == "size") asked.size = size_between(0, largest)(http::percent_decoded(value));
  });
  return asked;
}

/// Events whose ids count up, and whose data is one letter repeated: `a` for the id 1, `b` for 2, and so on.
class NumberedEvents final : public MessageSource {
 public:
  NumberedEvents(std::uint64_t already_seen, std::uint64_t size) : already_seen_(already_seen), size_(size) {}

  void append(std::uint64_t index, std::string& out) override {
    const std::uint64_t position = already_seen_ + index;
    fmt::format_to(std::back_inserter(out), FMT_COMPILE("id: {}\ndata: "), position + 1);
    out.append(size_, static_cast<char>('a' + position % 26)).append("\n\n");
  }

  bool corrupt(std::string& message) override {
    message[message.size() - 3] = '\xff';  // No UTF-8 text has this byte.
    return true;
  }

 private:
  std::uint64_t already_seen_;
  std::uint64_t size_;
};

void serve_events(http::Exchange& exchange, const RouteContext& context) {
  const http::Request& request = exchange.request();
  http::Response& response = exchange.response();
  EventsQuery asked;
  try {
    apply_test_query(request.query, response);
    asked = read_query(request.query, context);
  } catch (const UsageError& error) {
    return exchange.refuse(400, error.what());
  }
  // A browser reconnects whenever a stream ends, and names the last id that it saw. Only a 204 stops it.
  const std::uint64_t seen =
      std::min(kMostEvents, to_unsigned(request.headers.find("Last-Event-ID").value_or("")).value_or(0));
  Pace pace{.interval = asked.interval};
  if (asked.count != 0) {
    if (seen >= asked.count) {
      response.status = 204;
      return exchange.respond();
    }
    pace.count = asked.count - seen;
  }
  response.content_type = "text/event-stream";
  response.headers.add("Cache-Control", "no-cache");
  stream_messages(exchange, context, pace, std::make_unique<NumberedEvents>(seen, asked.size));
}

}  // namespace

void add_events_route(Router& router, const RouteContext& context) {
  if (!context.settings.test_routes) return;
  router.add({.path = "/events", .methods = {"GET"}, .serve = [context](http::Exchange& exchange) {
                serve_events(exchange, context);
              }});
}

}  // namespace hello::server
