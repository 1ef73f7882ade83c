#include "collector/record_maker.hpp"

#include <fmt/format.h>

#include <boost/scope_exit.hpp>

#include "net/buffer.hpp"

namespace hello::server {
namespace {

using notif::Refusal;

// Each is the work of a millisecond or two.
constexpr std::size_t kLargestInflatedOnLoop = 16 * kKiB;
constexpr std::uint64_t kMostYangStepsOnLoop = 30'000;

Outcome outcome_of(const Refusal& refusal) {
  if (refusal.kind() == Refusal::Kind::kTooLarge) return Outcome::kTooLarge;
  if (refusal.kind() == Refusal::Kind::kNoMemoryNow) return Outcome::kUnavailable;
  return refusal.kind() == Refusal::Kind::kUnsupported ? Outcome::kUnsupported : Outcome::kInvalid;
}

}  // namespace

RecordMaker::RecordMaker(const CollectorContext& context, http::MemoryBudget::Share& memory,
                         std::string_view transport, bool is_on_loop)
    : limits_(context.limits),
      memory_(memory),
      sink_(context.sink),
      decoder_({.max_inflated_size =
                    is_on_loop ? std::min<std::size_t>(kLargestInflatedOnLoop, limits_.max_body_size)
                               : limits_.max_body_size,
                .wanted = {.payload = sink_ != nullptr},
                .schema = context.settings.schema,
                .reserve_memory = [this](std::size_t total) { reserve_for_decoding(total); },
                .transport = transport,
                .record_format = context.settings.record_format,
                .marks_invalid = context.settings.marks_invalid,
                .max_yang_steps = is_on_loop ? kMostYangStepsOnLoop : notif::DecoderSettings().max_yang_steps,
                .has_fallback = is_on_loop}) {}

sink::Outcome RecordMaker::submit(const Arrival& arrival, Verdict& verdict, sink::Ticket& ticket) {
  BOOST_SCOPE_EXIT_ALL(this) {
    decoder_.shrink();
    decoding_memory_.set(0);
  };
  body_size_ = arrival.body.size();
  verdict.record_size = 0;
  verdict.is_decoded = false;
  verdict.subscription_id.reset();
  std::string_view record;
  try {
    const notif::Notification& notification = decoder_.decode(arrival.body, arrival.content, arrival.gzipped);
    verdict.is_decoded = true;
    verdict.subscription_id = notification.subscription_id;
    verdict.cause = notification.invalid;
    verdict.outcome = verdict.cause.empty() ? Outcome::kAccepted : Outcome::kMarked;
    if (sink_ == nullptr) return sink::Outcome::kStored;
    record = decoder_.record(std::chrono::system_clock::now(), arrival.peer, arrival.peer_port);
    // The decoder has already reserved the record of a large body.
    decoding_memory_.set(decoding_memory_.size() - std::min(decoding_memory_.size(), record.size()));
    if (!memory_.has(record.size())) throw Refusal(limits_.no_memory_cause(), Refusal::Kind::kNoMemoryNow);
  } catch (const Refusal& refusal) {
    verdict.outcome = outcome_of(refusal);
    verdict.cause = refusal.what();
    return sink::Outcome::kStored;
  }
  memory_.take(record.size());
  verdict.record_size = record.size();
  return sink_->submit(arrival.peer, record, ticket);
}

void RecordMaker::reserve_for_decoding(std::size_t total) {
  if (is_cancelled_) throw Refusal("the server is stopping", Refusal::Kind::kNoMemoryNow);
  const std::uint64_t limit = limits_.max_buffered_size;
  // A quarter of the budget is kept for spare buffers and other requests. A body that needs more than the
  // rest can never be decoded, so it gets 413 and not 503.
  if (net::BufferPool::block_size(body_size_) + total > limit / 4 * 3) {
    throw Refusal(
        fmt::format("reading this notification takes over three quarters of --max_buffered_size ({})",
                    format_size(limit)),
        Refusal::Kind::kTooLarge);
  }
  if (!decoding_memory_.try_set(total)) throw Refusal(limits_.no_memory_cause(), Refusal::Kind::kNoMemoryNow);
}

}  // namespace hello::server
