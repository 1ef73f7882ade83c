#include "collector/intake.hpp"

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

bool is_large(const Arrival& arrival, const CollectorSettings& settings) {
  if (arrival.body.size() <= kLargestSlowBody) return false;
  return arrival.body.size() > kLargestFastBody || arrival.gzipped || settings.schema != nullptr ||
         arrival.content.type.encoding == notif::Encoding::kXml;
}

}  // namespace

struct Intake::Background {
  Background(const CollectorContext& context, std::string_view transport)
      : memory(context.memory.budget()), maker(context, memory, transport, /*is_on_loop=*/false) {
    // About a quarter of a core that an event loop wants too, so that the work still ends under full load.
    boost::asio::post(thread, [] { lower_thread_priority(5); });
  }
  ~Background() { maker.cancel(); }

  http::MemoryBudget::Share memory;
  RecordMaker maker;
  boost::asio::thread_pool thread{1};  ///< Its destructor waits for the running task, and drops the rest.
};

Intake::Intake(const CollectorContext& context, std::string_view transport, OnReceipt on_receipt)
    : context_(context),
      transport_(transport),
      on_receipt_(std::move(on_receipt)),
      maker_(context, context.memory, transport,
             /*is_on_loop=*/true),
      commit_(context.loop, [this] { context_.sink->commit(); }) {}

Intake::~Intake() = default;

void Intake::submit(const Arrival& arrival) {
  Job& job = new_job(arrival);
  if (is_large(arrival, context_.settings)) return submit_in_background(arrival, job);
  const sink::Outcome stored = maker_.submit(arrival, job.verdict, job);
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
  job.encoding = arrival.content.type.encoding;
  job.tag = arrival.tag;
  return job;
}

void Intake::submit_in_background(const Arrival& arrival, Job& job) {
  const std::size_t copied = arrival.keeps_body ? 0 : arrival.body.size();
  if (!context_.memory.has(copied)) {
    job.verdict = {Outcome::kUnavailable, context_.limits.no_memory_cause()};
    job.outcome = sink::Outcome::kStored;
    return finish(job);
  }
  context_.memory.take(copied);
  if (!background_) background_ = std::make_unique<Background>(context_, transport_);
  boost::asio::post(background_->thread, [this, &job, &background = *background_, kept = arrival,
                                          body = std::string(arrival.body.substr(0, copied)),
                                          charset = std::string(arrival.content.charset),
                                          peer = std::string(arrival.peer)]() mutable {
    if (!kept.keeps_body) kept.body = body;
    kept.content.charset = charset;
    kept.peer = peer;
    const sink::Outcome stored = background.maker.submit(kept, job.verdict, job);
    background.memory.give(body.size());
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
  const std::string problem = job.outcome == sink::Outcome::kQueueFull
                                  ? fmt::format("the sink's queue is full (its default limit is {})",
                                                format_size(context_.settings.sink.max_queued_size))
                                  : context_.sink->status().problem;
  job.verdict.outcome = Outcome::kUnavailable;
  job.verdict.cause = problem.empty() ? "the sink did not take it" : problem;
  // Only a publisher over HTTP hears the cause.
  if (transport_.empty()) job.verdict.cause.insert(0, "send it again later: ");
}

void Intake::finish(Job& job) {
  context_.memory.give(job.verdict.record_size);
  if (job.outcome != sink::Outcome::kStored) explain_sink_failure(job);
  const Receipt receipt{job.verdict.outcome, job.verdict.cause, job.tag, job.verdict.is_decoded,
                        job.verdict.subscription_id};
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
