#include "server/faults.hpp"

#include <fmt/format.h>

#include <numeric>
#include <optional>

#include "base/text.hpp"
#include "cli/flag_values.hpp"
#include "server/connection_state.hpp"

namespace hello::server {
namespace {

using Delivery = http::Response::Delivery;

constexpr std::string_view kWarningPage =
    "<!DOCTYPE html>\n<title>Busy</title>\n<h1>The server is busy</h1>\n<p>Please try again later.</p>\n";

/// A flipped byte lies this close to the end, so that corrupting a body of any size needs only a small copy.
constexpr std::uint64_t kCorruptibleTail = 16 * kKiB;

/// A longer body is not remembered for `stale`. Only /bytes makes one by default.
constexpr std::uint64_t kLargestStaleBody = 16 * kMiB;

double total(const FaultRates& rates) {
  return std::accumulate(rates.begin(), rates.end(), 0.0);
}

bool will_send_body(http::Exchange& exchange) {
  return exchange.response().may_have_body() && exchange.request().method != "HEAD";
}

/// Returns the correct body of the connection's previous response, and remembers this one's for the next.
std::shared_ptr<KeptBody> swap_previous_body(http::Exchange& exchange, http::MemoryBudget::Share& memory) {
  const http::Body& body = exchange.response().body;
  auto kept = std::make_shared<KeptBody>(memory);
  if (body.size() <= kLargestStaleBody && kept->claim.try_set(body.size())) {
    kept->bytes = body.excerpt(0, body.size());
  } else {
    kept.reset();
  }
  return std::exchange(ConnectionState::of(exchange).previous_body, kept);
}

/// For a body that is replaced by plain text, which a client must not try to decompress.
void forget_coding(http::Response& response) {
  if (response.headers.find("Content-Encoding")) response.headers.clear();
}

void corrupt(http::Response& response, Random& random) {
  const std::uint64_t tail_size = std::min(response.body.size(), kCorruptibleTail);
  const bool was_in_storage = !response.storage.empty();
  response.storage = response.body.excerpt(was_in_storage ? 0 : response.body.size() - tail_size, SIZE_MAX);
  response.storage[random.below(response.storage.size())] ^= 1;
  response.body = was_in_storage ? http::Body(response.storage) : response.body.ending_in(response.storage);
}

}  // namespace

FaultRates parse_faults(std::string_view text) {
  FaultRates rates{};
  for (std::string_view item : split(text, ',')) {
    const std::size_t kind = parse_choice(take_until(item, ':'), {kFaultNames.begin(), kFaultNames.end()});
    if (item.empty()) throw UsageError(fmt::format("say how often, like {}:0.01", kFaultNames[kind]));
    if (rates[kind] != 0) throw UsageError(fmt::format("{} is given twice", kFaultNames[kind]));
    rates[kind] = parse_fraction(item);
  }
  if (total(rates) > 1 + 1e-9) throw UsageError("the fractions add up to more than 1");
  return rates;
}

std::string format_faults(const FaultRates& rates) {
  std::string text;
  for (std::size_t kind = 0; kind < rates.size(); ++kind) {
    if (rates[kind] > 0)
      text += fmt::format("{}{}:{}", text.empty() ? "" : ",", kFaultNames[kind], rates[kind]);
  }
  return text;
}

void FaultInjector::set_rates(const FaultRates& rates) {
  rates_ = rates;
  enabled_ = total(rates) > 0;
}

FaultInjector::FaultInjector(const FaultRates& rates, Random random, http::MemoryBudget::Share& memory,
                             FaultCounters& counters)
    : rates_(rates), enabled_(total(rates) > 0), random_(random), memory_(memory), counters_(counters) {}

std::optional<Fault> FaultInjector::draw() {
  if (!enabled_) return std::nullopt;
  double point = random_.fraction();
  for (std::size_t kind = 0; kind < rates_.size(); ++kind) {
    point -= rates_[kind];
    if (point < 0) return static_cast<Fault>(kind);
  }
  return std::nullopt;
}

void FaultInjector::respond_with_faults(http::Exchange& exchange) {
  std::shared_ptr<KeptBody> previous;
  if (rates_[static_cast<std::size_t>(Fault::kStale)] > 0 && will_send_body(exchange))
    previous = swap_previous_body(exchange, memory_);

  const auto fault = draw();
  fault ? respond_with(*fault, exchange, previous.get()) : exchange.respond();
}

void FaultInjector::respond_with(Fault fault, http::Exchange& exchange, KeptBody* previous) {
  http::Response& response = exchange.response();
  const bool sends_body = will_send_body(exchange);
  bool changed = true;
  switch (fault) {
    case Fault::kCorrupt:
      changed = sends_body && !response.body.empty();
      if (changed && !exchange.reserve(std::min(response.body.size(), kCorruptibleTail))) return;
      if (changed) corrupt(response, random_);
      break;
    case Fault::kTruncate:
      changed = sends_body && !response.body.empty();
      if (changed) response.delivery = Delivery::kTruncate;
      break;
    case Fault::kStale:
      changed = previous != nullptr && http::Body(previous->bytes) != response.body;
      if (!changed) break;
      previous->claim.set(0);
      if (!exchange.reserve(previous->bytes.size())) return;
      response.storage = std::move(previous->bytes);
      response.body = http::Body(response.storage);
      break;
    case Fault::kWarning:
      forget_coding(response);
      response.status = 200;
      response.content_type = "text/html";
      response.body = http::Body(kWarningPage);
      break;
    case Fault::kOverload:
      forget_coding(response);
      response.set_error(503, "overloaded, on purpose (--fault=overload)");
      break;
    case Fault::kReset:
      response.delivery = Delivery::kReset;
      break;
    case Fault::kStall:
      response.delivery = Delivery::kStall;
      break;
    case Fault::kDrop:
    case Fault::kDuplicate:
    case Fault::kReorder:
      changed = false;  // A whole response has no messages.
      break;
  }
  if (changed) count(fault);
  exchange.respond();
}

}  // namespace hello::server
