#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <span>

#include "base/text.hpp"
#include "cli/flag_values.hpp"
#include "server/fields.hpp"
#include "server/lag.hpp"
#include "services/stubs/mapping.hpp"
#include "services/stubs/members.hpp"

namespace hello::server::stubs {
namespace {

using Delivery = http::Response::Delivery;
using DelayDraw = std::function<Duration(Random&)>;

constexpr std::size_t kLargestHeader = 32 * kKiB;

/// No client takes this for a status line or for the size of a chunk.
constexpr std::string_view kGarbage = "]] this is not HTTP, on purpose [[\r\n\r\n";

std::shared_ptr<const std::string> read_body(const Json* member, const BodyFileReader& read_body_file) {
  if (member == nullptr) return std::make_shared<const std::string>();
  if (member->name == "bodyFileName")
    return blaming(*member, [&] { return read_body_file(text_of(*member)); });
  if (member->name == "jsonBody") return std::make_shared<const std::string>(member->dump());
  if (member->name == "base64Body") return std::make_shared<const std::string>(base64_bytes_of(*member));
  if (member->is_structured()) throw MappingError(*member, R"(write a string here, or use "jsonBody")");
  return std::make_shared<const std::string>(member->text);
}

/// Recorded mappings hold the headers with which the real server framed its response. Each is accepted if
/// this server does what it says.
void read_connection_field(std::string_view name, std::string_view value, Reply& reply) {
  if (iequals(name, "Content-Length")) {
    if (!reply.body->empty() && to_unsigned(value) != reply.body->size())
      throw UsageError(fmt::format("the body has {} bytes; leave this header out", reply.body->size()));
    if (reply.dribble) reply.dribble->declares_size = true;
  } else if (iequals(name, "Transfer-Encoding") && iequals(value, "chunked")) {
    if (!reply.dribble) reply.dribble = Dribble{.piece_size = reply.body->size()};
  } else if (!iequals(name, "Keep-Alive") && !(iequals(name, "Connection") && iequals(value, "keep-alive"))) {
    throw UsageError("this header is not supported, since the server manages the connection itself");
  }
}

void read_header(const std::string& name, std::string_view value, Reply& reply) {
  if (!http::is_token(name))
    throw UsageError("a header's name cannot be empty, or hold a blank or a separator");
  if (!http::is_field_value(value))
    throw UsageError("a header cannot hold a line break or control character");
  if (reply.headers.lines().size() + name.size() + value.size() > kLargestHeader)
    throw UsageError("the headers are over the limit of 32 KiB");
  if (is_connection_field(name)) return read_connection_field(name, value, reply);
  if (iequals(name, "Date")) return;  // The server sends the present one.
  if (iequals(name, "Content-Type") && reply.content_type.empty()) {
    reply.content_type = value;
  } else {
    reply.headers.add(name, value);
  }
}

void read_headers(const Json& headers, Reply& reply) {
  for (const Json& header : members_of(headers)) {
    for (const Json& value : header.is_array() ? std::span(header.items) : std::span(&header, 1))
      blaming(header, [&] { read_header(header.name, trim(text_of(value)), reply); });
  }
}

DelayDraw read_lognormal(const Json& object) {
  allow_only(object, {"type", "median", "sigma", "maxValue"});
  const Duration median = milliseconds_of(required_member(object, "median"));
  const double sigma = number_of(required_member(object, "sigma"), 0, 10);
  const Json* limit = optional_member(object, "maxValue");
  const Duration longest = limit != nullptr ? milliseconds_of(*limit) : Lag::kLongest;
  if (limit != nullptr && longest < median) throw MappingError(*limit, "it cannot be less than the median");
  return [=](Random& random) {
    // As in WireMock, a draw that is too long is repeated, so that the longest delay does not become a common
    // one.
    Duration delay = draw_lognormal(median, sigma, random);
    for (int retries = 0; delay > longest && retries < 10; ++retries)
      delay = draw_lognormal(median, sigma, random);
    return std::min(delay, longest);
  };
}

DelayDraw read_distribution(const Json& object) {
  const Json& type = required_member(object, "type");
  if (blaming(type, [&] { return parse_choice(text_of(type), {"lognormal", "uniform"}); }) == 0)
    return read_lognormal(object);
  allow_only(object, {"type", "lower", "upper"});
  const Duration lower = milliseconds_of(required_member(object, "lower"));
  const Duration upper = milliseconds_of(required_member(object, "upper"));
  if (upper < lower) throw MappingError(object, R"("upper" cannot be less than "lower")");
  return [=](Random& random) { return lower + from_seconds(to_seconds(upper - lower) * random.fraction()); };
}

DelayDraw read_delay(const Json& response) {
  const Json* fixed = optional_member(response, "fixedDelayMilliseconds");
  const Json* distribution = optional_member(response, "delayDistribution");
  if (fixed == nullptr && distribution == nullptr) return nullptr;
  return [base = fixed != nullptr ? milliseconds_of(*fixed) : Duration::zero(),
          draw = distribution != nullptr ? read_distribution(*distribution) : nullptr](Random& random) {
    return draw ? base + draw(random) : base;
  };
}

Dribble read_dribble(const Json& object, std::uint64_t size) {
  allow_only(object, {"numberOfChunks", "totalDuration"});
  const auto asked =
      static_cast<std::uint64_t>(integer_of(required_member(object, "numberOfChunks"), 1, INT_MAX));
  const std::uint64_t pieces = std::clamp<std::uint64_t>(size, 1, asked);
  return {.pieces = pieces,
          .piece_size = size / pieces,
          .duration = milliseconds_of(required_member(object, "totalDuration"))};
}

/// A fault takes the place of the status, the headers and the body.
Reply read_fault(const Json& fault) {
  const std::size_t kind = parse_choice(
      text_of(fault),
      {"EMPTY_RESPONSE", "RANDOM_DATA_THEN_CLOSE", "MALFORMED_RESPONSE_CHUNK", "CONNECTION_RESET_BY_PEER"});
  constexpr Delivery kDeliveries[] = {Delivery::kRawBytes, Delivery::kRawBytes, Delivery::kBadChunk,
                                      Delivery::kReset};
  return {.body = std::make_shared<const std::string>(kind == 0 ? "" : kGarbage),
          .delivery = kDeliveries[kind]};
}

}  // namespace

Reply read_response(const Json& response, const BodyFileReader& read_body_file) {
  allow_only(response, {"status", "headers", "body", "jsonBody", "base64Body", "bodyFileName",
                        "fixedDelayMilliseconds", "delayDistribution", "chunkedDribbleDelay", "fault"});
  const Json* body = one_member_of(response, {"body", "jsonBody", "base64Body", "bodyFileName"});
  Reply reply{.body = read_body(body, read_body_file)};
  if (const Json* status = optional_member(response, "status")) reply.status = integer_of(*status, 200, 999);
  if (const Json* dribble = optional_member(response, "chunkedDribbleDelay"))
    reply.dribble = read_dribble(*dribble, reply.body->size());
  if (const Json* headers = optional_member(response, "headers")) read_headers(*headers, reply);
  if (reply.content_type.empty() && body != nullptr && body->name == "jsonBody")
    reply.content_type = "application/json";
  if (const Json* fault = optional_member(response, "fault"))
    reply = blaming(*fault, [&] { return read_fault(*fault); });
  reply.draw_delay = read_delay(response);
  return reply;
}

}  // namespace hello::server::stubs
