#include "collector/sink/spool.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "base/counter.hpp"
#include "base/errors.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "collector/sink/line_sink.hpp"
#include "collector/sink/spool_files.hpp"
#include "collector/sink/spool_line.hpp"

namespace hello::sink {
namespace {

/// How much is on its way to the target at once, and so the most that a crash makes it get twice.
constexpr std::size_t kWindowSize = 4 * kMiB;
constexpr auto kRetryInterval = std::chrono::milliseconds(100);

/// What the writer's thread uses. It shares this, since it is left behind if the disk hangs.
struct SpoolState {
  SpoolState(const SpoolSettings& settings, const std::string& topic)
      : files(settings.folder, topic, std::min<std::uint64_t>(16 * kMiB, settings.max_size / 8)) {}

  SpoolFiles files;
  std::atomic<std::uint64_t> unwritten = 0;  ///< Bytes in the writer's queue.
  std::mutex mutex;
  std::condition_variable changed;
};

class SpoolOutput final : public Output {
 public:
  explicit SpoolOutput(std::shared_ptr<SpoolState> state) : state_(std::move(state)) {}

  std::string append(std::string_view lines) override {
    if (std::string problem = state_->files.append(lines); !problem.empty())
      return "in the spool, " + problem;
    state_->unwritten -= lines.size();
    const std::lock_guard lock(state_->mutex);
    state_->changed.notify_all();
    return {};
  }

  /// Patient records are tried again until they are written.
  bool has_recovered(std::size_t /*size*/) override { return false; }

 private:
  std::shared_ptr<SpoolState> state_;
};

class SpoolSink final : public Spool, private Listener {
 public:
  SpoolSink(const SpoolSettings& settings, const std::string& topic, std::unique_ptr<Sink> target)
      : settings_(settings),
        state_(std::make_shared<SpoolState>(settings, topic)),
        writer_(make_line_sink(std::make_unique<SpoolOutput>(state_), {}, LineForm::kKeySpaceRecord)),
        target_(std::move(target)) {
    LOG(INFO) << "UDP notifications wait for Kafka in " << settings.folder << ", which holds "
              << format_size(state_->files.size()) << ".";
    // It is full from the start if it has no room for a record like those that it holds.
    const std::string oldest = state_->files.peek(kMiB);
    for (std::string_view rest = oldest; !rest.empty();)
      wanted_size_ = std::max(wanted_size_.load(), take_until(rest, '\n').size() + 1);
    note_room();
    const SignalsBlocked blocked;
    deliverer_ = std::thread(&SpoolSink::deliver_until_stopped, this);
  }

  ~SpoolSink() override { close(Clock::now()); }

  Outcome submit(std::string_view key, std::string_view record, Ticket& ticket) override {
    thread_local std::string head;
    SpoolLine{key, record}.write_head(head);
    const std::size_t size = head.size() + record.size() + 2;
    const bool fits = (state_->unwritten += size) + state_->files.size() <= settings_.max_size;
    if (!fits) wanted_size_ = size;
    const Outcome outcome = fits ? writer_->submit(head, record, ticket) : Outcome::kQueueFull;
    if (outcome != Outcome::kPending) state_->unwritten -= size;
    return outcome;
  }

  void commit() override { writer_->commit(); }

  void finish_drafts_with(Finisher finisher) override {
    finisher_ = std::move(finisher);
    has_finisher_ = true;
  }

  Status status() const override {
    Status status = writer_->status();
    if (wanted_size_ != 0)
      status.problem =
          fmt::format("the spool is full (--max_spool_size is {})", format_size(settings_.max_size));
    return status;
  }

  std::string delivery_problem() const override { return target_->status().problem; }

  void add_metrics(MetricsPage& page) const override {
    page.metric("hello_spool_bytes", "UDP notifications that wait on disk for Kafka.")
        .sample(state_->files.size());
    page.metric("hello_spool_delivered_total", "Those that Kafka has confirmed.").sample(delivered_.get());
    page.metric("hello_spool_too_large_total", "Those that Kafka refused for their size.")
        .sample(too_large_.get());
    page.metric("hello_spool_damaged_total", "Lines that had changed on disk.").sample(damaged_.get());
  }

  void close(TimePoint deadline) override {
    if (!deliverer_.joinable()) return;
    writer_->close(deadline);
    // What is left is safe on disk, so a failing target is not worth waiting for.
    while (state_->files.size() != 0 && Clock::now() < deadline && !awaits_draft_ &&
           target_->status().problem.empty())
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    {
      const std::lock_guard lock(state_->mutex);
      is_stopping_ = true;
      state_->changed.notify_all();
    }
    target_->close(Clock::now());
    deliverer_.join();
    LOG_IF(INFO, state_->files.size() != 0)
        << format_size(state_->files.size()) << " of notifications stay in " << settings_.folder
        << " until the next start.";
  }

 private:
  struct Delivery : Ticket {
    std::string_view line;
    std::optional<SpoolLine> content;  ///< Empty if the line is damaged.
    std::string finished{};            ///< Holds the record of a draft.
  };

  void deliver_until_stopped() {
    while (await_records()) {
      try {
        deliver(state_->files.peek(kWindowSize));
      } catch (const UsageError& error) {
        LOG_EVERY_T(ERROR, 10) << "The spool cannot be delivered: " << error.what();
        pause();
      }
    }
  }

  void deliver(std::string_view lines) {
    std::vector<Delivery> window;
    while (!lines.empty()) {
      const std::string_view line = take_until(lines, '\n');
      window.push_back({{this}, line, SpoolLine::parse(line)});
    }
    for (std::span<Delivery> left = window; !left.empty();) {
      attempt(left);
      std::size_t done = 0;
      for (; !left.empty() && is_final(left.front()); left = left.subspan(1)) {
        account_for(left.front());
        done += left.front().line.size() + 1;
      }
      if (done != 0) {
        state_->files.consume(done);
        note_room();
      } else if (!pause()) {
        return;
      }
    }
  }

  static bool is_final(const Delivery& delivery) {
    return !delivery.content || delivery.content->record.empty() || delivery.outcome == Outcome::kStored ||
           delivery.outcome == Outcome::kTooLarge;
  }

  /// Returns false if it is a draft that has to wait.
  bool finish_draft(Delivery& delivery) {
    if (!delivery.content || !delivery.content->record.starts_with(kDraftMark)) return true;
    auto record = has_finisher_ ? finisher_(delivery.content->key, delivery.content->record) : std::nullopt;
    awaits_draft_ = !record;
    if (record) delivery.content->record = delivery.finished = std::move(*record);
    return record.has_value();
  }

  /// Submits those that are not final, up to the first that the target turns away, and waits for them.
  void attempt(std::span<Delivery> deliveries) {
    std::size_t pending = 0;
    for (Delivery& delivery : deliveries) {
      if (!finish_draft(delivery)) break;
      if (is_final(delivery)) continue;
      const Outcome outcome = target_->submit(delivery.content->key, delivery.content->record, delivery);
      if (outcome == Outcome::kPending) {
        ++pending;
        continue;
      }
      delivery.outcome = outcome;
      if (!is_final(delivery)) break;
    }
    target_->commit();
    std::unique_lock lock(state_->mutex);
    while (!state_->changed.wait_for(lock, kRetryInterval, [&] { return settled_ == pending; })) {
      lock.unlock();
      note_room();
      lock.lock();
    }
    settled_ = 0;
  }

  void on_settled(std::span<Ticket* const> tickets) override {
    const std::lock_guard lock(state_->mutex);
    settled_ += tickets.size();
    state_->changed.notify_all();
  }

  void note_room() {
    state_->files.forget_deleted();
    const std::size_t wanted = wanted_size_;
    if (state_->files.size() + state_->unwritten + wanted <= settings_.max_size) wanted_size_ = 0;
  }

  void account_for(const Delivery& delivery) {
    if (!delivery.content) {
      damaged_.add();
      const std::string fate = set_aside(delivery.line, "damaged.txt");
      LOG_EVERY_T(ERROR, 10) << "A line of the spool is damaged. It is " << fate;
    } else if (delivery.outcome == Outcome::kTooLarge) {
      too_large_.add();
      const auto& [peer, record] = *delivery.content;
      const std::string fate = set_aside(record, "too-large.jsonl");
      LOG_EVERY_T(ERROR, 10) << "A record of " << format_size(record.size()) << " from " << peer
                             << " is over Kafka's limit. It is " << fate;
    } else if (delivery.outcome == Outcome::kStored) {
      delivered_.add();
    }
  }

  /// What cannot be delivered must neither hold up the rest nor be lost. Returns what became of it.
  std::string set_aside(std::string_view line, const std::string& name) const {
    const std::string path = settings_.folder + "/" + name;
    std::string problem;
    try {
      const std::unique_ptr<Output> file = open_record_file(path);
      const bool has_room = std::filesystem::file_size(path) + line.size() < settings_.max_size / 4;
      problem = has_room ? file->append(std::string(line) + '\n')
                         : "it may take only a quarter of --max_spool_size";
    } catch (const std::runtime_error& error) {
      problem = error.what();
    }
    return problem.empty() ? "kept in " + path : "lost, and not in " + path + ": " + problem;
  }

  // These return false once it is stopping.
  bool await_records() {
    std::unique_lock lock(state_->mutex);
    // A record that is larger than the whole spool leaves it marked as full, with nothing to deliver.
    while (!state_->changed.wait_for(lock, std::chrono::seconds(5),
                                     [&] { return is_stopping_ || state_->files.size() != 0; }))
      wanted_size_ = 0;
    return !is_stopping_;
  }

  bool pause() {
    note_room();
    std::unique_lock lock(state_->mutex);
    return !state_->changed.wait_for(lock, kRetryInterval, [&] { return is_stopping_; });
  }

  const SpoolSettings settings_;
  const std::shared_ptr<SpoolState> state_;
  const std::unique_ptr<Sink> writer_;
  const std::unique_ptr<Sink> target_;
  /// Of a record for which there is no room. 0 unless the spool is full.
  std::atomic<std::size_t> wanted_size_ = 0;
  Finisher finisher_;
  std::atomic<bool> has_finisher_ = false;
  std::atomic<bool> awaits_draft_ = false;
  Counter delivered_;
  Counter too_large_;
  Counter damaged_;
  std::size_t settled_ = 0;  ///< This and the next are under the state's mutex.
  bool is_stopping_ = false;
  std::thread deliverer_;
};

}  // namespace

std::unique_ptr<Spool> open_spool(const SpoolSettings& settings, const std::string& topic,
                                  std::unique_ptr<Sink> target) {
  return std::make_unique<SpoolSink>(settings, topic, std::move(target));
}

}  // namespace hello::sink
