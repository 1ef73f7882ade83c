#include "server/relay.hpp"

#include <fmt/format.h>

#include <boost/scope_exit.hpp>

#include "base/text.hpp"

namespace hello::server {
namespace {

using notif::Refusal;

void count(FateCounters& counters, Fate fate) {
  counters[static_cast<std::size_t>(fate)].add();
}

void acknowledge(http::Exchange& exchange, FateCounters& counters) {
  count(counters, Fate::kAccepted);
  exchange.response().status = 204;
  exchange.respond();
}

void refuse(http::Exchange& exchange, FateCounters& counters, Fate fate, std::string_view cause) {
  constexpr std::array<int, kFateNames.size()> kStatuses = {204, 400, 413, 415, 503};
  count(counters, fate);
  exchange.refuse(kStatuses[static_cast<std::size_t>(fate)], cause);
}

Fate fate_of(const Refusal& refusal) {
  if (refusal.kind() == Refusal::Kind::kTooLarge) return Fate::kTooLarge;
  if (refusal.kind() == Refusal::Kind::kNoMemoryNow) return Fate::kUnavailable;
  return refusal.kind() == Refusal::Kind::kUnsupported ? Fate::kUnsupported : Fate::kInvalid;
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

Relay::Relay(const CollectorResources& resources)
    : resources_(resources),
      decoding_memory_(resources.memory),
      decoder_({.max_inflated_size = resources.limits.max_body_size,
                .wanted = {.payload = resources.sink != nullptr},
                .schema = resources.settings.schema,
                .lender = [this](std::size_t total) { lend_for_decoding(total); }}),
      commit_(resources.loop, [this] { resources_.sink->commit(); }) {}

void Relay::serve(http::Exchange& exchange) {
  const std::string_view header = exchange.request().headers.find("Content-Type").value_or("");
  const auto content = notif::parse_content_type(header);
  FateCounters& counters = content ? resources_.counters[static_cast<std::size_t>(content->type.encoding)]
                                   : resources_.counters.back();
  if (content && resources_.settings.encodings.has(content->type.encoding)) {
    BOOST_SCOPE_EXIT_ALL(this) {
      decoder_.shrink();
      decoding_memory_.set(0);
    };
    return accept(exchange, *content, counters);
  }
  const std::string accepted = notif::media_type_list(resources_.settings.encodings);
  exchange.response().headers.add("Accept", accepted);
  refuse(exchange, counters, Fate::kUnsupported,
         fmt::format("Content-Type \"{}\" is not one of {}", printable(header, 80), accepted));
}

void Relay::lend_for_decoding(std::size_t total) {
  const std::uint64_t limit = resources_.limits.max_buffered_size;
  // The rest is for spare buffers and for other requests, so sending this one again would not help.
  if (body_room_ + total > limit / 4 * 3) {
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

void Relay::accept(http::Exchange& exchange, const notif::ContentType& content, FateCounters& counters) {
  body_room_ = net::BufferPool::block_size(exchange.request().body.size());
  try {
    decoder_.decode(exchange.request().body, content, is_gzipped(exchange));
  } catch (const Refusal& refusal) {
    return refuse(exchange, counters, fate_of(refusal), refusal.what());
  }
  resources_.sink == nullptr ? acknowledge(exchange, counters) : store(exchange, counters);
}

void Relay::store(http::Exchange& exchange, FateCounters& counters) {
  const std::string& peer = exchange.peer().address;
  const std::string_view record = decoder_.record(std::chrono::system_clock::now(), peer);
  // The record becomes the exchange's to pay for.
  decoding_memory_.set(decoding_memory_.size() - std::min(decoding_memory_.size(), record.size()));
  if (!exchange.reserve(record.size())) return count(counters, Fate::kUnavailable);

  if (spare_.empty()) spare_.push_back(&tickets_.emplace_back());
  Pending& pending = *spare_.back();
  spare_.pop_back();
  pending = {{.listener = this}, &exchange, &counters, record.size()};
  const sink::Outcome outcome = resources_.sink->submit(peer, record, pending);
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
  spare_.push_back(&pending);
  http::Exchange& exchange = *settled.exchange;
  if (settled.outcome == sink::Outcome::kStored) return acknowledge(exchange, *settled.counters);
  if (settled.outcome == sink::Outcome::kTooLarge) {
    return refuse(
        exchange, *settled.counters, Fate::kTooLarge,
        fmt::format("the record of {} is over Kafka's limit (message.max.bytes of the producer or the "
                    "broker, or the topic's max.message.bytes)",
                    format_size(settled.record_size)));
  }
  const std::string problem = settled.outcome == sink::Outcome::kQueueFull
                                  ? fmt::format("the sink's queue is full (its default limit is {})",
                                                format_size(resources_.settings.sink.max_queued_size))
                                  : resources_.sink->status().problem;
  refuse(exchange, *settled.counters, Fate::kUnavailable,
         "send it again later: " + (problem.empty() ? "the sink did not take it" : problem));
}

void Relay::on_settled(std::span<sink::Ticket* const> tickets) {
  std::unique_lock lock(settled_mutex_);
  const bool is_awaited = !settled_.empty();
  settled_.insert(settled_.end(), tickets.begin(), tickets.end());
  lock.unlock();
  if (!is_awaited) resources_.loop.post([this] { answer_settled(); });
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
