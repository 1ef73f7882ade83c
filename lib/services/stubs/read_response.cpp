#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "base/text.hpp"
#include "server/fields.hpp"
#include "server/lag.hpp"
#include "services/stubs/mapping.hpp"

namespace hello::server::stubs {
namespace {

using Delivery = http::Response::Delivery;
using DelayDraw = std::function<Duration(Random&)>;

constexpr std::size_t kLargestHeader = 32 * kKiB;

/// No client takes this for a status line or for the size of a chunk.
constexpr std::string_view kGarbage = "]] this is not HTTP, on purpose [[\r\n\r\n";

Duration milliseconds_of(const json::Node& value) {
  return value.milliseconds(1000 * to_seconds(Lag::kLongest));
}

std::shared_ptr<const std::string> read_body(const std::optional<json::Node>& member,
                                             const BodyFileReader& read_body_file) {
  if (!member) return std::make_shared<const std::string>();
  if (member->name() == "bodyFileName") return member->blame([&] { return read_body_file(member->text()); });
  if (member->name() == "jsonBody") return std::make_shared<const std::string>(member->value().dump());
  if (member->name() == "base64Body") return std::make_shared<const std::string>(base64_bytes_of(*member));
  if (member->value().is_structured()) member->refuse(R"(write a string here, or use "jsonBody")");
  return std::make_shared<const std::string>(member->text());
}

/// Recorded mappings hold the headers with which the real server framed its response. They choose the
/// framing, and are not sent as written: a body has often been edited since its length was recorded.
void read_connection_field(std::string_view name, std::string_view value, Reply& reply) {
  if (iequals(name, "Content-Length") && reply.dribble) reply.dribble->declares_size = true;
  if (iequals(name, "Transfer-Encoding") && iequals(value, "chunked") && !reply.dribble)
    reply.dribble = Dribble{.piece_size = reply.body->size()};
}

void read_header(const std::string& name, std::string_view value, Reply& reply) {
  if (!http::is_token(name))
    throw UsageError("a header's name cannot be empty, or hold a blank or a separator");
  if (!http::is_field_value(value))
    throw UsageError("a header cannot hold a line break or control character");
  if (reply.headers.lines().size() + name.size() + value.size() > kLargestHeader)
    throw UsageError("the headers are over the limit of 32 KiB");
  if (is_connection_field(name)) return read_connection_field(name, value, reply);
  if (iequals(name, "Content-Type") && reply.content_type.empty()) {
    reply.content_type = value;
  } else {
    reply.headers.add(name, value);
  }
}

void read_headers(const json::Node& headers, Reply& reply) {
  for (const json::Node& header : headers.members()) {
    for (const json::Node& value : header.is_array() ? header.elements() : std::vector{header})
      header.blame([&] { read_header(header.name(), trim(value.text()), reply); });
  }
}

DelayDraw read_lognormal(const json::Node& object) {
  object.allow_only({"type", "median", "sigma", "maxValue"});
  const Duration median = milliseconds_of(object.require("median"));
  const double sigma = object.require("sigma").number(0, 10);
  const auto limit = object.find("maxValue");
  const Duration longest = limit ? milliseconds_of(*limit) : Lag::kLongest;
  if (limit && longest < median) limit->refuse("it cannot be less than the median");
  return [=](Random& random) {
    // As in WireMock, a draw that is too long is repeated, so that the longest delay does not become a common
    // one.
    Duration delay = draw_lognormal(median, sigma, random);
    for (int retries = 0; delay > longest && retries < 10; ++retries)
      delay = draw_lognormal(median, sigma, random);
    return std::min(delay, longest);
  };
}

DelayDraw read_distribution(const json::Node& object) {
  const json::Node type = object.require("type");
  if (type.choice({"lognormal", "uniform"}) == 0) return read_lognormal(object);
  object.allow_only({"type", "lower", "upper"});
  const Duration lower = milliseconds_of(object.require("lower"));
  const Duration upper = milliseconds_of(object.require("upper"));
  if (upper < lower) object.refuse(R"("upper" cannot be less than "lower")");
  return [=](Random& random) { return lower + from_seconds(to_seconds(upper - lower) * random.fraction()); };
}

DelayDraw read_delay(const json::Node& response) {
  const auto fixed = response.find("fixedDelayMilliseconds");
  const auto distribution = response.find("delayDistribution");
  if (!fixed && !distribution) return nullptr;
  return [base = fixed ? milliseconds_of(*fixed) : Duration::zero(),
          draw = distribution ? read_distribution(*distribution) : nullptr](Random& random) {
    return draw ? base + draw(random) : base;
  };
}

Dribble read_dribble(const json::Node& object, std::uint64_t size) {
  object.allow_only({"numberOfChunks", "totalDuration"});
  const auto asked = static_cast<std::uint64_t>(object.require("numberOfChunks").integer(1, INT_MAX));
  const std::uint64_t pieces = std::clamp<std::uint64_t>(size, 1, asked);
  return {.pieces = pieces,
          .piece_size = size / pieces,
          .duration = milliseconds_of(object.require("totalDuration"))};
}

/// A fault takes the place of the status, the headers and the body.
Reply read_fault(const json::Node& fault) {
  const std::size_t kind = fault.choice(
      {"EMPTY_RESPONSE", "RANDOM_DATA_THEN_CLOSE", "MALFORMED_RESPONSE_CHUNK", "CONNECTION_RESET_BY_PEER"});
  constexpr Delivery kDeliveries[] = {Delivery::kRawBytes, Delivery::kRawBytes, Delivery::kBadChunk,
                                      Delivery::kReset};
  return {.body = std::make_shared<const std::string>(kind == 0 ? "" : kGarbage),
          .delivery = kDeliveries[kind]};
}

/// Templating is often switched on for a response that has no template in it.
void check_transformers(const json::Node& list, const Reply& reply) {
  const auto is_template = [](std::string_view text) { return text.find("{{") != std::string_view::npos; };
  for (const json::Node& name : list.elements()) {
    if (name.text() != "response-template") list.refuse("transformers are not supported");
    if (is_template(*reply.body) || is_template(reply.headers.lines()) || is_template(reply.content_type))
      list.refuse("templates are not supported");
  }
}

Reply read_reply(const json::Node& response, const BodyFileReader& read_body_file) {
  const auto body = response.at_most_one_of({"body", "jsonBody", "base64Body", "bodyFileName"});
  Reply reply{.body = read_body(body, read_body_file)};
  if (const auto status = response.find("status")) reply.status = static_cast<int>(status->integer(200, 999));
  if (const auto dribble = response.find("chunkedDribbleDelay"))
    reply.dribble = read_dribble(*dribble, reply.body->size());
  if (const auto headers = response.find("headers")) read_headers(*headers, reply);
  if (reply.content_type.empty() && body && body->name() == "jsonBody")
    reply.content_type = "application/json";
  if (const auto transformers = response.find("transformers")) check_transformers(*transformers, reply);
  if (const auto fault = response.find("fault")) reply = read_fault(*fault);
  reply.draw_delay = read_delay(response);
  return reply;
}

}  // namespace

Reply read_response(const json::Node& response, const BodyFileReader& read_body_file, Obstacles& obstacles) {
  // Those from "statusMessage" on are ignored. No client should read the reason phrase, and HTTP/2 has none.
  obstacles.allow_only(response,
                       {"status", "headers", "body", "jsonBody", "base64Body", "bodyFileName",
                        "fixedDelayMilliseconds", "delayDistribution", "chunkedDribbleDelay", "fault",
                        "transformers", "statusMessage", "transformerParameters", "fromConfiguredStub"});
  Reply reply;
  obstacles.attempt([&] { reply = read_reply(response, read_body_file); });
  return reply;
}

}  // namespace hello::server::stubs
