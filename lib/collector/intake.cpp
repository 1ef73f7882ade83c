#include "collector/intake.hpp"

#include <array>
#include <atomic>

#include <fmt/format.h>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "server/thread_priority.hpp"

namespace hello::server {
namespace {

/// The largest bodies that an event loop decodes itself. XML, and anything that is checked against YANG, take
/// about ten times as long for each byte as plain JSON or CBOR does.
constexpr std::size_t kLargestSlowBody = 16 * kKiB;
constexpr std::size_t kLargestFastBody = 256 * kKiB;

/// What an arrival takes beside its body while it waits for the other thread.
constexpr std::size_t kTaskSize = 512;

bool is_large(const Arrival& arrival, bool checks_yang) {
  if (arrival.body.size() <= kLargestSlowBody) return false;
  return arrival.body.size() > kLargestFastBody || arrival.gzipped || checks_yang ||
         arrival.encoding() == notif::Encoding::kXml;
}

}  // namespace

struct Intake::Background {
  Background(const CollectorContext& context, bool is_for_udp)
      : memory(context.memory.budget()), maker(context, memory, is_for_udp, /*is_on_loop=*/false) {
    // About a quarter of a core that an event loop wants too, so that the work still ends under full load.
    boost::asio::post(thread, [] { lower_thread_priority(5); });
  }
  ~Background() { maker.cancel(); }

  /// How many arrivals from `peer`, or one with the same hash, the thread has yet to give to the sink.
  std::atomic<std::size_t>& waiting_of(std::string_view peer) {
    return waiting[std::hash<std::string_view>()(peer) % waiting.size()];
  }

  std::array<std::atomic<std::size_t>, 1024> waiting{};
  http::MemoryBudget::Share memory;
  RecordMaker maker;
  boost::asio::thread_pool thread{1};  ///< Its destructor waits for the running task, and drops the rest.
};

Intake::Intake(const CollectorContext& context, Transport transport, OnReceipt on_receipt)
    : context_(context),
      is_for_udp_(transport == Transport::kUdp),
      on_receipt_(std::move(on_receipt)),
      maker_(context, context.memory, is_for_udp_, /*is_on_loop=*/true),
      commit_(context.loop, [this] { context_.sink->commit(); }) {}

Intake::~Intake() = default;

void Intake::submit(const Arrival& arrival) {
  Job& job = new_job(arrival);
  if (needs_background(arrival)) return submit_in_background(arrival, job);
  const sink::Outcome stored = maker_.submit(arrival, *job.device, job.verdict, job);
  if (stored == sink::Outcome::kPending) {
    if (!commit_.pending()) commit_.start_soon();
    return;
  }
  // A small body can inflate to a large one, or have costly YANG constraints.
  if (job.verdict.outcome == Outcome::kTooLarge) return submit_in_background(arrival, job);
  job.outcome = stored;
  finish(job);
}

Intake::Job& Intake::new_job(const Arrival& arrival) {
  if (free_jobs_.empty()) free_jobs_.push_back(&jobs_.emplace_back());
  Job& job = *free_jobs_.back();
  free_jobs_.pop_back();
  job.listener = this;
  job.outcome = sink::Outcome::kPending;
  job.is_patient = is_for_udp_;
  job.encoding = arrival.encoding();
  if (!last_device_ || arrival.peer != last_peer_) {
    last_peer_ = arrival.peer;
    last_device_ = context_.devices.find(arrival.peer, context_.loop.now());
  }
  job.peer = arrival.peer;
  job.device = last_device_;
  job.device->count(/*is_invalid=*/false, context_.loop.now());
  job.tag = arrival.tag;
  return job;
}

bool Intake::needs_background(const Arrival& arrival) const {
  if (is_for_udp_ && background_ && background_->waiting_of(arrival.peer) != 0) return true;
  return is_large(arrival, context_.yang != nullptr) ||
         (context_.yang != nullptr && !context_.takes_drafts && context_.yang->is_loading());
}

void Intake::submit_in_background(const Arrival& arrival, Job& job) {
  const std::size_t copied = arrival.keeps_body ? 0 : arrival.body.size();
  if (!context_.memory.has(copied + kTaskSize)) {
    job.verdict = {Outcome::kUnavailable, context_.limits.no_memory_cause()};
    job.outcome = sink::Outcome::kStored;
    return finish(job);
  }
  context_.memory.take(copied + kTaskSize);
  if (!background_) background_ = std::make_unique<Background>(context_, is_for_udp_);
  ++background_->waiting_of(job.peer);
  boost::asio::post(
      background_->thread, [this, &job, &background = *background_, kept = arrival,
                            body = std::string(arrival.body.substr(0, copied)),
                            charset = std::string(arrival.content ? arrival.content->charset : ""),
                            received = std::chrono::system_clock::now()]() mutable {
        if (!kept.keeps_body) kept.body = body;
        if (kept.content) kept.content->charset = charset;
        // Once the sink has the job, the loop may reuse it.
        const std::string peer = job.peer;
        kept.peer = peer;
        kept.received = received;
        const sink::Outcome stored = background.maker.submit(kept, *job.device, job.verdict, job);
        --background.waiting_of(peer);
        background.memory.give(body.size() + kTaskSize);
        background.memory.settle();
        if (stored == sink::Outcome::kPending) return context_.sink->commit();
        job.outcome = stored;
        sink::Ticket* const ticket = &job;
        on_settled({&ticket, 1});
      });
}

void Intake::explain_sink_failure(Job& job) const {
  if (job.outcome == sink::Outcome::kTooLarge) {
    job.verdict.outcome = Outcome::kTooLarge;
    job.verdict.cause = fmt::format(
        "the record of {} is over Kafka's limit (message.max.bytes of the producer or the broker, or the "
        "topic's max.message.bytes)",
        format_size(job.verdict.record_size));
    return;
  }
  std::string problem = context_.sink->status().problem;
  if (problem.empty() && job.outcome == sink::Outcome::kQueueFull) {
    problem = fmt::format("the sink's queue is full (its default limit is {})",
                          format_size(context_.settings.sink.max_queued_size));
  }
  job.verdict.outcome = Outcome::kUnavailable;
  job.verdict.cause = problem.empty() ? "the sink did not take it" : problem;
  // Only a publisher over HTTP hears the cause.
  if (!is_for_udp_) job.verdict.cause.insert(0, "send it again later: ");
}

void Intake::finish(Job& job) {
  context_.memory.give(job.verdict.record_size);
  if (job.outcome != sink::Outcome::kStored) explain_sink_failure(job);
  if (job.verdict.outcome != Outcome::kAccepted)
    ++(job.verdict.outcome == Outcome::kUnavailable ? job.device->unavailable : job.device->invalid);
  job.device.reset();
  if (job.verdict.outcome == Outcome::kMarked)
    context_.refusals.note({is_for_udp_ ? "UDP-Notif" : "https-notif", job.peer, "marked", job.verdict.cause},
                           context_.loop.now());
  const Receipt receipt{job.verdict.outcome, job.verdict.cause, job.tag, job.verdict.is_decoded,
                        job.verdict.subscription_id};
  if (!job.verdict.is_draft || !receipt.is_stored())
    count_notification(context_.counters, job.encoding, receipt.outcome);
  on_receipt_(receipt);
  free_jobs_.push_back(&job);
}

void Intake::on_settled(std::span<sink::Ticket* const> tickets) {
  std::unique_lock lock(settled_mutex_);
  const bool is_posted = !settled_.empty();
  settled_.insert(settled_.end(), tickets.begin(), tickets.end());
  lock.unlock();
  if (!is_posted) context_.loop.post([this] { finish_settled(); });
}

void Intake::finish_settled() {
  {
    const std::lock_guard lock(settled_mutex_);
    finishing_.swap(settled_);
  }
  for (sink::Ticket* ticket : finishing_) finish(static_cast<Job&>(*ticket));
  finishing_.clear();
}

}  // namespace hello::server
