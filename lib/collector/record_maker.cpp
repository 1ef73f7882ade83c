#include "collector/record_maker.hpp"

#include <fmt/format.h>

#include <boost/scope_exit.hpp>

#include "collector/draft.hpp"
#include "net/buffer.hpp"

namespace hello::server {
namespace {

using notif::Refusal;

// Each is the work of a millisecond or two.
constexpr std::size_t kLargestInflatedOnLoop = 16 * kKiB;
constexpr std::uint64_t kMostYangStepsOnLoop = 30'000;

Outcome outcome_of(const Refusal& refusal) {
  if (refusal.kind() == Refusal::Kind::kTooLarge) return Outcome::kTooLarge;
  if (refusal.kind() == Refusal::Kind::kUnavailable) return Outcome::kUnavailable;
  return refusal.kind() == Refusal::Kind::kUnsupported ? Outcome::kUnsupported : Outcome::kInvalid;
}

}  // namespace

RecordMaker::RecordMaker(const CollectorContext& context, http::MemoryBudget::Share& memory, bool is_for_udp,
                         bool is_on_loop)
    : context_(context),
      is_on_loop_(is_on_loop),
      memory_(memory),
      decoder_({.max_inflated_size =
                    is_on_loop ? std::min<std::size_t>(kLargestInflatedOnLoop, context_.limits.max_body_size)
                               : context_.limits.max_body_size,
                .wanted = {.payload = context_.sink != nullptr, .is_lenient = is_for_udp},
                .reserve_memory = [this](std::size_t total) { reserve_for_decoding(total); },
                .record_format = context.settings.record_format,
                .marks_invalid = context.settings.marks_invalid,
                .max_yang_steps = is_on_loop ? kMostYangStepsOnLoop : notif::DecoderSettings().max_yang_steps,
                .has_fallback = is_on_loop}) {}

sink::Outcome RecordMaker::submit(const Arrival& arrival, Device& device, Verdict& verdict,
                                  sink::Ticket& ticket) {
  const auto store = [&](std::string_view record) {
    return context_.sink->submit(arrival.peer, record, ticket);
  };
  return make(arrival, device, verdict, std::cref(store));
}

sink::Outcome RecordMaker::make(const Arrival& arrival, Device& device, Verdict& verdict,
                                const std::function<sink::Outcome(std::string_view)>& store) {
  BOOST_SCOPE_EXIT_ALL(this) {
    decoder_.use_schema(nullptr);
    decoder_.shrink();
    decoding_memory_.set(0);
  };
  body_size_ = arrival.body.size();
  verdict.record_size = 0;
  verdict.is_decoded = false;
  verdict.is_draft = false;
  verdict.subscription_id.reset();
  std::string draft;
  std::string_view record;
  try {
    const notif::Notification& notification = decode(arrival, verdict);
    verdict.subscription_id = notification.subscription_id;
    verdict.cause = verdict.is_draft ? std::string_view() : notification.invalid;
    verdict.outcome = verdict.cause.empty() ? Outcome::kAccepted : Outcome::kMarked;
    if (context_.sink == nullptr) return sink::Outcome::kStored;
    const std::string subscription = describe_subscription(arrival, device, notification);
    const notif::Reception reception{
        .time = arrival.received != WallTime() ? arrival.received : std::chrono::system_clock::now(),
        .peer = arrival.peer,
        .encoding = arrival.encoding(),
        .peer_port = arrival.peer_port,
        .udp = arrival.udp,
        .subscription = subscription};
    if (verdict.is_draft) draft = write_draft(arrival.body, reception, verdict.is_decoded);
    record = verdict.is_draft ? std::string_view(draft) : decoder_.record(reception);
    // The decoder has already reserved the record of a large body.
    decoding_memory_.set(decoding_memory_.size() - std::min(decoding_memory_.size(), record.size()));
    if (!memory_.has(record.size()))
      throw Refusal(context_.limits.no_memory_cause(), Refusal::Kind::kUnavailable);
  } catch (const Refusal& refusal) {
    verdict.outcome = outcome_of(refusal);
    verdict.cause = refusal.what();
    return sink::Outcome::kStored;
  }
  memory_.take(record.size());
  verdict.record_size = record.size();
  return store(record);
}

std::string RecordMaker::describe_subscription(const Arrival& arrival, Device& device,
                                               const notif::Notification& notification) {
  if (context_.settings.record_format != notif::RecordFormat::kTelemetryMessage) return {};
  if (arrival.subscription) return std::string(*arrival.subscription);
  return context_.devices.follow_subscription(device, notification, arrival.udp ? arrival.udp->publisher : 0);
}

const notif::Notification& RecordMaker::decode(const Arrival& arrival, Verdict& verdict) {
  if (!arrival.content || !arrival.unreadable.empty())
    return decoder_.salvage(arrival.body, nullptr, arrival.unreadable);
  YangFolders::Modules modules = context_.yang != nullptr
                                     ? context_.yang->find(arrival.peer, /*waits=*/!context_.takes_drafts)
                                     : YangFolders::Modules();
  verdict.is_draft = modules.is_pending && context_.takes_drafts;
  if (!modules.why_missing.empty() && !arrival.udp && !context_.settings.marks_invalid)
    throw Refusal("send it again later: " + modules.why_missing, Refusal::Kind::kUnavailable);
  decoder_.use_schema(std::move(modules.schema));
  try {
    const notif::Notification& notification =
        decoder_.decode(arrival.body, *arrival.content, arrival.gzipped);
    verdict.is_decoded = true;
    if (!modules.why_missing.empty()) decoder_.mark("it was not checked: " + modules.why_missing);
    return notification;
  } catch (const notif::Misfit&) {
    throw;  // As --yang_invalid=refuse asks.
  } catch (const Refusal& refusal) {
    const bool is_retried = is_on_loop_ && refusal.kind() == Refusal::Kind::kTooLarge;
    if (!arrival.udp || is_retried || refusal.kind() == Refusal::Kind::kUnavailable) throw;
    return decoder_.salvage(arrival.body, &*arrival.content, refusal.what());
  }
}

void RecordMaker::reserve_for_decoding(std::size_t total) {
  if (is_cancelled_) throw Refusal("the server is stopping", Refusal::Kind::kUnavailable);
  const std::uint64_t limit = context_.limits.max_buffered_size;
  // A quarter of the budget is kept for spare buffers and other requests. A body that needs more than the
  // rest can never be decoded, so it gets 413 and not 503.
  if (net::BufferPool::block_size(body_size_) + total > limit / 4 * 3) {
    throw Refusal(
        fmt::format("reading this notification takes over three quarters of --max_buffered_size ({})",
                    format_size(limit)),
        Refusal::Kind::kTooLarge);
  }
  if (!decoding_memory_.try_set(total))
    throw Refusal(context_.limits.no_memory_cause(), Refusal::Kind::kUnavailable);
}

}  // namespace hello::server
