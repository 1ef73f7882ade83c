#include "collector/sink/line_sink.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/signals.hpp"
#include "base/text.hpp"
#include "collector/sink/settling.hpp"

namespace hello::sink {
namespace {

constexpr auto kCheckInterval = std::chrono::milliseconds(250);
constexpr std::size_t kKeptBufferSize = 4 * kMiB;

struct Batch {
  std::string lines;
  std::vector<Ticket*> tickets;  ///< One for each line. Null for those that have been failed already.
  std::size_t failed = 0;

  std::size_t size() const { return tickets.size() - failed; }

  void settle(Outcome outcome) {
    if (std::exchange(failed, 0) != 0) std::erase(tickets, nullptr);
    for (Ticket* ticket : tickets) ticket->outcome = outcome;
    notify_listeners(tickets);
    tickets.clear();
  }

  /// Leaves `lines` alone, which the writer may be reading.
  void fail_impatient() {
    Batch impatient;
    for (Ticket*& ticket : tickets) {
      if (ticket != nullptr && !ticket->is_patient)
        impatient.tickets.push_back(std::exchange(ticket, nullptr));
    }
    failed += impatient.size();
    impatient.settle(Outcome::kUnavailable);
  }

  void drop_failed_lines() {
    if (size() == 0) drop_lines();
    if (std::exchange(failed, 0) == 0) return;
    std::string kept;
    std::string_view rest = lines;
    for (const Ticket* ticket : tickets) {
      const std::string_view line = take_until(rest, '\n');
      if (ticket != nullptr) kept.append(line).push_back('\n');
    }
    lines = std::move(kept);
    std::erase(tickets, nullptr);
  }

  void drop_lines() {
    lines.clear();
    if (lines.capacity() > kKeptBufferSize) lines.shrink_to_fit();
  }
};

/// A write to a hung disk or an unread pipe cannot be interrupted. So a second thread watches the writer, and
/// the writer shares ownership of this, in case it has to be left behind.
class Queue {
 public:
  Queue(std::unique_ptr<Output> output, const Settings& settings)
      : output_(std::move(output)), max_size_(settings.max_queued_size), timeout_(settings.timeout) {}

  /// The line begins with `key` and a space, unless that is empty.
  Outcome submit(std::string_view key, std::string_view record, Ticket& ticket) {
    const std::lock_guard lock(mutex_);
    if (closing_ || (stalled_ && !ticket.is_patient)) return Outcome::kUnavailable;
    const std::size_t queued = waiting_.lines.size() + writing_.lines.size();
    if (queued != 0 && queued + record.size() >= max_size_) return Outcome::kQueueFull;
    waiting_.lines.reserve(waiting_.lines.size() + key.size() + record.size() + 2);
    if (!key.empty()) waiting_.lines.append(key).push_back(' ');
    waiting_.lines.append(record).push_back('\n');
    waiting_.tickets.push_back(&ticket);
    return Outcome::kPending;
  }

  void wake_writer() { work_.notify_one(); }

  void request_reopen() {
    const std::lock_guard lock(mutex_);
    reopen_ = true;
    wake_writer();
  }

  Status status() const {
    const std::lock_guard lock(mutex_);
    return {problem_, waiting_.size() + writing_.size()};
  }

  /// Returns whether the writer has ended.
  bool close(TimePoint deadline) {
    std::unique_lock lock(mutex_);
    closing_ = true;
    wake_writer();
    ended_.wait_until(lock, deadline, [&] { return writer_ended_ || stalled_; });
    fail_all();
    reopen_ = false;
    // A writer that is not inside the output ends at once.
    if (busy_since_ == kNever) ended_.wait(lock, [&] { return writer_ended_; });
    closed_ = true;
    ended_.notify_all();
    return writer_ended_;
  }

  void write_until_closed() {
    std::unique_lock lock(mutex_);
    while (!closing_ || !waiting_.tickets.empty()) {
      if (std::exchange(reopen_, false)) use_output(lock, [&] { output_->reopen(); });
      if (!waiting_.tickets.empty()) {
        write_batch(lock);
      } else if (!closing_ && !reopen_ && work_.wait_for(lock, kCheckInterval) == std::cv_status::timeout) {
        probe(lock);
      }
    }
    writer_ended_ = true;
    ended_.notify_all();
  }

  void watch_until_closed() {
    std::unique_lock lock(mutex_);
    while (!ended_.wait_for(lock, kCheckInterval, [&] { return closed_; })) {
      if (stalled_ || busy_since_ == kNever || Clock::now() - busy_since_ < timeout_) continue;
      stalled_ = true;
      set_problem("a write has not finished within " + format_duration(timeout_));
      writing_.fail_impatient();
      waiting_.fail_impatient();
      waiting_.drop_failed_lines();
      ended_.notify_all();
    }
  }

 private:
  template <typename Action>
  void use_output(std::unique_lock<std::mutex>& lock, const Action& action) {
    busy_since_ = Clock::now();
    lock.unlock();
    action();
    lock.lock();
    busy_since_ = kNever;
    stalled_ = false;
  }

  void write_batch(std::unique_lock<std::mutex>& lock) {
    std::swap(waiting_, writing_);
    std::string problem;
    use_output(lock, [&] { problem = output_->append(writing_.lines); });
    if (!closed_) set_problem(problem);
    last_size_ = writing_.lines.size();
    if (!problem.empty()) return keep_patient(lock);
    writing_.drop_lines();

    // Listeners are called without the lock: each wakes an event loop, whose next `submit` needs it.
    std::swap(writing_.tickets, settling_.tickets);
    std::swap(writing_.failed, settling_.failed);
    lock.unlock();
    settling_.settle(Outcome::kStored);
    lock.lock();
  }

  /// After a failed write, puts the patient records back at the head of the queue, and pauses.
  void keep_patient(std::unique_lock<std::mutex>& lock) {
    writing_.fail_impatient();
    writing_.drop_failed_lines();
    if (writing_.size() == 0) return;
    writing_.lines += waiting_.lines;
    writing_.tickets.insert(writing_.tickets.end(), waiting_.tickets.begin(), waiting_.tickets.end());
    waiting_ = std::exchange(writing_, {});
    work_.wait_for(lock, kCheckInterval, [&] { return reopen_; });
  }

  /// Tests a failed output without a record, since a load balancer sends none to an unhealthy server.
  void probe(std::unique_lock<std::mutex>& lock) {
    if (problem_.empty() || closing_) return;
    bool recovered = false;
    use_output(lock, [&] { recovered = output_->has_recovered(last_size_); });
    if (recovered && !closed_) set_problem({});
  }

  void fail_all() {
    writing_.settle(Outcome::kUnavailable);
    waiting_.settle(Outcome::kUnavailable);
    waiting_.drop_lines();
  }

  void set_problem(const std::string& problem) {
    problem_ = problem;
    log_.update(problem);
  }

  const std::unique_ptr<Output> output_;
  const std::size_t max_size_;
  const Duration timeout_;
  Batch settling_;  ///< Only the writer thread uses this and `last_size_`.
  std::size_t last_size_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable work_;
  std::condition_variable ended_;
  Batch waiting_;
  Batch writing_;  ///< The writer reads its lines without the lock.
  TimePoint busy_since_ = kNever;
  std::string problem_;
  ProblemLog log_;
  bool reopen_ = false;
  bool stalled_ = false;
  bool closing_ = false;
  bool writer_ended_ = false;
  bool closed_ = false;
};

class LineSink final : public Sink {
 public:
  LineSink(std::unique_ptr<Output> output, const Settings& settings, LineForm form)
      : form_(form), queue_(std::make_shared<Queue>(std::move(output), settings)) {
    const SignalsBlocked blocked;
    writer_ = std::thread(&Queue::write_until_closed, queue_);
    watcher_ = std::thread(&Queue::watch_until_closed, queue_);
  }

  ~LineSink() override { close(Clock::now()); }

  Outcome submit(std::string_view key, std::string_view record, Ticket& ticket) override {
    return queue_->submit(form_ == LineForm::kRecord ? std::string_view() : key, record, ticket);
  }

  void commit() override { queue_->wake_writer(); }
  void reopen() override { queue_->request_reopen(); }
  Status status() const override { return queue_->status(); }

  void close(TimePoint deadline) override {
    std::call_once(closed_, [&] {
      queue_->close(deadline) ? writer_.join() : writer_.detach();
      watcher_.join();
    });
  }

 private:
  const LineForm form_;
  std::shared_ptr<Queue> queue_;
  std::thread writer_;
  std::thread watcher_;
  std::once_flag closed_;
};

}  // namespace

std::unique_ptr<Sink> make_line_sink(std::unique_ptr<Output> output, const Settings& settings,
                                     LineForm form) {
  return std::make_unique<LineSink>(std::move(output), settings, form);
}

}  // namespace hello::sink
