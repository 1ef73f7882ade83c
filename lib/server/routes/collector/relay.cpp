#include "server/routes/collector/relay.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <atomic>
#include <boost/scope_exit.hpp>

#include "base/text.hpp"

namespace hello::server {
namespace {

using notif::Refusal;

void count(OutcomeCounters& counters, Outcome outcome) {
  counters[static_cast<std::size_t>(outcome)].add();
}

void acknowledge(http::Exchange& exchange, OutcomeCounters& counters) {
  count(counters, Outcome::kAccepted);
  exchange.response().status = 204;
  exchange.respond();
}

void warn_once_of_discarding() {
  static std::atomic<bool> has_warned = false;
  if (has_warned.load(std::memory_order_relaxed) || has_warned.exchange(true)) return;
  LOG(WARNING)
      << "Notifications are checked and acknowledged, but nothing is being stored. To keep them, use "
         "--sink=file:PATH.";
}

void refuse(http::Exchange& exchange, OutcomeCounters& counters, Outcome outcome, std::string_view cause) {
  constexpr std::array<int, kOutcomeNames.size()> kStatuses = {204, 400, 413, 415, 503};
  count(counters, outcome);
  exchange.refuse(kStatuses[static_cast<std::size_t>(outcome)], cause);
}

Outcome outcome_of(const Refusal& refusal) {
  if (refusal.kind() == Refusal::Kind::kTooLarge) return Outcome::kTooLarge;
  if (refusal.kind() == Refusal::Kind::kNoMemoryNow) return Outcome::kUnavailable;
  return refusal.kind() == Refusal::Kind::kUnsupported ? Outcome::kUnsupported : Outcome::kInvalid;
}

/// Throws a Refusal for any other coding.
bool is_gzipped(http::Exchange& exchange) {
  const std::string_view coding = exchange.request().headers.find("Content-Encoding").value_or("");
  if (coding.empty() || iequals(coding, "identity")) return false;
  if (iequals(coding, "gzip") || iequals(coding, "x-gzip")) return true;
  exchange.response().headers.add("Accept-Encoding", "gzip");
  throw Refusal(
      fmt::format("Content-Encoding \"{}\" is not supported: send gzip or none", printable(coding, 40)),
      Refusal::Kind::kUnsupported);
}

}  // namespace

Relay::Relay(const RouteContext& context)
    : context_(context),
      decoding_memory_(context.memory),
      decoder_({.max_inflated_size = context.settings.http.max_body_size,
                .wanted = {.payload = context.sink != nullptr},
                .schema = context.settings.collector.schema,
                .reserve_memory = [this](std::size_t total) { reserve_for_decoding(total); }}),
      commit_(context.loop, [this] { context_.sink->commit(); }) {}

void Relay::serve(http::Exchange& exchange) {
  const std::string_view header = exchange.request().headers.find("Content-Type").value_or("");
  const auto content = notif::parse_content_type(header);
  OutcomeCounters& counters =
      content ? context_.counters.notifications[static_cast<std::size_t>(content->type.encoding)]
              : context_.counters.notifications.back();
  if (content && context_.settings.collector.encodings.has(content->type.encoding)) {
    BOOST_SCOPE_EXIT_ALL(this) {
      decoder_.shrink();
      decoding_memory_.set(0);
    };
    return accept(exchange, *content, counters);
  }
  const std::string accepted = notif::media_type_list(context_.settings.collector.encodings);
  exchange.response().headers.add("Accept", accepted);
  refuse(exchange, counters, Outcome::kUnsupported,
         fmt::format("Content-Type \"{}\" is not one of {}", printable(header, 80), accepted));
}

void Relay::reserve_for_decoding(std::size_t total) {
  const std::uint64_t limit = context_.settings.http.max_buffered_size;
  // A quarter of the budget is kept for spare buffers and other requests. A body that needs more than the
  // rest can never be decoded, so it gets 413 and not 503.
  if (body_memory_ + total > limit / 4 * 3) {
    throw Refusal(
        fmt::format("reading this notification takes over three quarters of --max_buffered_size ({})",
                    format_size(limit)),
        Refusal::Kind::kTooLarge);
  }
  if (!decoding_memory_.try_set(total)) {
    throw Refusal(fmt::format("the server holds all that --max_buffered_size ({}) allows; try again",
                              format_size(limit)),
                  Refusal::Kind::kNoMemoryNow);
  }
}

void Relay::accept(http::Exchange& exchange, const notif::ContentType& content, OutcomeCounters& counters) {
  body_memory_ = net::BufferPool::block_size(exchange.request().body.size());
  try {
    decoder_.decode(exchange.request().body, content, is_gzipped(exchange));
  } catch (const Refusal& refusal) {
    return refuse(exchange, counters, outcome_of(refusal), refusal.what());
  }
  if (context_.sink != nullptr) return store(exchange, counters);
  warn_once_of_discarding();
  acknowledge(exchange, counters);
}

void Relay::store(http::Exchange& exchange, OutcomeCounters& counters) {
  const std::string& peer = exchange.peer().address;
  const std::string_view record = decoder_.record(std::chrono::system_clock::now(), peer);
  // From here on the record counts against the exchange's share of the memory budget, not the decoder's.
  decoding_memory_.set(decoding_memory_.size() - std::min(decoding_memory_.size(), record.size()));
  if (!exchange.reserve(record.size())) return count(counters, Outcome::kUnavailable);

  if (free_tickets_.empty()) free_tickets_.push_back(&tickets_.emplace_back());
  Pending& pending = *free_tickets_.back();
  free_tickets_.pop_back();
  pending = {{.listener = this}, &exchange, &counters, record.size()};
  const sink::Outcome outcome = context_.sink->submit(peer, record, pending);
  if (outcome != sink::Outcome::kPending) {
    pending.outcome = outcome;
    answer(pending);
  } else if (!commit_.pending()) {
    commit_.start_soon();
  }
}

void Relay::answer(Pending& pending) {
  // Responding can start the connection's next request, which may take this ticket.
  const Pending settled = pending;
  free_tickets_.push_back(&pending);
  http::Exchange& exchange = *settled.exchange;
  if (settled.outcome == sink::Outcome::kStored) return acknowledge(exchange, *settled.counters);
  if (settled.outcome == sink::Outcome::kTooLarge) {
    return refuse(
        exchange, *settled.counters, Outcome::kTooLarge,
        fmt::format("the record of {} is over Kafka's limit (message.max.bytes of the producer or the "
                    "broker, or the topic's max.message.bytes)",
                    format_size(settled.record_size)));
  }
  const std::string problem = settled.outcome == sink::Outcome::kQueueFull
                                  ? fmt::format("the sink's queue is full (its default limit is {})",
                                                format_size(context_.settings.collector.sink.max_queued_size))
                                  : context_.sink->status().problem;
  refuse(exchange, *settled.counters, Outcome::kUnavailable,
         "send it again later: " + (problem.empty() ? "the sink did not take it" : problem));
}

void Relay::on_settled(std::span<sink::Ticket* const> tickets) {
  std::unique_lock lock(settled_mutex_);
  const bool is_posted = !settled_.empty();
  settled_.insert(settled_.end(), tickets.begin(), tickets.end());
  lock.unlock();
  if (!is_posted) context_.loop.post([this] { answer_settled(); });
}

void Relay::answer_settled() {
  {
    const std::lock_guard lock(settled_mutex_);
    answering_.swap(settled_);
  }
  for (sink::Ticket* ticket : answering_) answer(static_cast<Pending&>(*ticket));
  answering_.clear();
}

}  // namespace hello::server
