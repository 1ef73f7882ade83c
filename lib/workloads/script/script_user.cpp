#include "workloads/script/script_user.hpp"

#include <utility>

#include "base/units.hpp"
#include "cli/secrets.hpp"
#include "workloads/script/script_thread.hpp"

namespace hello::load::script {

/// Hands out the script's requests in order, and asks it for more when there are none.
class ScriptConnection {
 public:
  /// One request of a batch.
  struct Taken {
    Batch* batch = nullptr;
    std::size_t index = 0;
  };

  ScriptConnection(ScriptThread& script_thread, const Sending& run_sending)
      : thread(script_thread),
        sending(run_sending),
        table(thread.add_connection()),
        is_static_(thread.static_batch() != nullptr),
        current_(is_static_ ? thread.static_batch() : &first_batch_) {}
  ScriptConnection(const ScriptConnection&) = delete;
  ScriptConnection& operator=(const ScriptConnection&) = delete;
  ~ScriptConnection() { thread.remove_connection(table); }

  /// Has no batch if the thread has been stopped. Each request that is taken must be released.
  Taken take() {
    if (next_ == current_->size() && !refill()) return {};
    ++current_->in_flight;
    return {current_, next_++};
  }

  void release(Batch& batch) {
    if (--batch.in_flight == 0 && &batch != current_) free_.push_back(&batch);
  }

  /// Counts a user that is ready for a new batch, and returns whether all are.
  bool all_are_ready_with_this_one() {
    ready_ = (ready_ + 1) % sending.users_per_connection;
    return ready_ == 0;
  }

  bool is_in_mid_batch() const { return next_ > 0 && next_ < current_->size(); }
  bool has_more() const { return !thread.is_stopped() || is_in_mid_batch(); }
  bool runs_script_code() const { return !is_static_ || thread.has_response() || thread.has_delay(); }

  ScriptThread& thread;
  const Sending& sending;
  const ScriptThread::ConnectionTable table;

 private:
  bool refill() {
    if (thread.is_stopped()) return false;
    if (!is_static_) {
      if (current_->in_flight > 0) change_batch();
      if (!thread.request(table, *current_)) return false;
    }
    next_ = 0;
    return true;
  }

  /// A request in flight points into its batch, which must not change until it has ended.
  void change_batch() {
    if (free_.empty()) free_.push_back(more_batches_.emplace_back(std::make_unique<Batch>()).get());
    current_ = free_.back();
    free_.pop_back();
    next_ = current_->size();
  }

  const bool is_static_;
  Batch* current_;
  std::size_t next_ = 0;
  std::uint32_t ready_ = 0;
  Batch first_batch_;
  std::vector<std::unique_ptr<Batch>> more_batches_;
  std::vector<Batch*> free_;
};

namespace {

class ScriptUser final : public RequestUser<> {
 public:
  ScriptUser(const RequestBasis& basis, std::shared_ptr<ScriptConnection> connection)
      : RequestUser(basis),
        connection_(std::move(connection)),
        sends_in_batches_(connection_->sending.is_joined && !connection_->sending.is_open_loop),
        delays_(connection_->thread.has_delay() && !connection_->sending.is_open_loop),
        restarts_clock_(connection_->runs_script_code()) {}

  Action next() override {
    if (Batch* batch = std::exchange(taken_.batch, nullptr)) connection_->release(*batch);
    if (!connection_->has_more()) return Done{};
    if (!std::exchange(has_waited_, false)) {
      if (sends_in_batches_ && !connection_->all_are_ready_with_this_one())
        return Send{.batch = Send::Batch::kMember};
      const bool begins_batch = sends_in_batches_ || !connection_->is_in_mid_batch();
      if (const Duration delay =
              delays_ && begins_batch ? connection_->thread.delay(connection_->table) : Duration();
          delay > Duration()) {
        has_waited_ = true;
        exchange_.release_memory();
        return Wait{delay};
      }
    }
    return Send{.batch = sends_in_batches_ ? Send::Batch::kLastMember : Send::Batch::kNone};
  }

  PreparedRequest prepare(std::uint64_t /*number*/) override {
    if (!connection_->has_more()) return {};
    taken_ = connection_->take();
    if (taken_.batch == nullptr) return {};
    const Batch::Entry& entry = taken_.batch->entries[taken_.index];
    return {.request = &entry.request,
            .expectation = &connection_->sending.expectation,
            .restarts_clock = restarts_clock_,
            .step_name = entry.step};
  }

  std::optional<CheckFailure> check(const ResponseCheck& response) override {
    if (!connection_->thread.has_response()) return std::nullopt;
    if (response.body_size() > kLargestBody && connection_->thread.reads_bodies()) {
      return CheckFailure{"script",
                          {"a body of at most " + format_size(kLargestBody) + ", for response() to read",
                           format_size(response.body_size())}};
    }
    const auto& failure = connection_->thread.response(connection_->table, response, sent());
    if (!failure) return std::nullopt;
    return CheckFailure{"script", {"a response that the script accepts", *failure}};
  }

  void on_unexpected(const ResponseCheck& response) override { check(response); }

  /// A round is what one call of `request` returned.
  Ended ended() override { return connection_->is_in_mid_batch() ? Ended::kNothing : Ended::kRound; }

  StepAccount account() const override { return {.secrets = secrets()}; }

  std::vector<std::string> secrets() const override {
    std::vector<std::string> found = connection_->thread.state().script().secrets();
    if (taken_.batch == nullptr) return found;
    add_header_secrets(fields_of(sent()), found);
    add_query_secrets(sent().target, found);
    add_body_secret(sent().body, found);
    return found;
  }

 private:
  const RawRequest& sent() const { return taken_.batch->raw[taken_.index]; }

  std::shared_ptr<ScriptConnection> connection_;
  ScriptConnection::Taken taken_;
  const bool sends_in_batches_;
  const bool delays_;
  const bool restarts_clock_;
  bool has_waited_ = false;
};

}  // namespace

std::shared_ptr<ScriptConnection> make_connection(ScriptThread& thread, const Sending& sending) {
  return std::make_shared<ScriptConnection>(thread, sending);
}

std::unique_ptr<User> make_script_user(const RequestBasis& basis,
                                       std::shared_ptr<ScriptConnection> connection) {
  return std::make_unique<ScriptUser>(basis, std::move(connection));
}

}  // namespace hello::load::script
