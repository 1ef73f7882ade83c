#include "server/message_stream.hpp"

#include <algorithm>
#include <utility>

namespace hello::server {
namespace {

/// A fault comes within this many messages of the start, so that a client which leaves early still meets it.
constexpr std::uint64_t kFaultReach = 8;

/// A stream with a longer interval wakes this often, to see whether the server is shutting down.
constexpr Duration kLongestSleep = std::chrono::seconds(1);

constexpr std::uint64_t kNoIndex = UINT64_MAX;

/// The index of the message to spoil, or kNoIndex if the stream is too short for the fault.
std::uint64_t place_fault(Fault fault, std::uint64_t count, FaultInjector& faults) {
  const std::uint64_t first = fault == Fault::kDrop || fault == Fault::kReorder ? 1 : 0;
  if (count <= 2 * first) return kNoIndex;
  return first + faults.draw_below(std::min(count - 2 * first, kFaultReach));
}

class MessageStream final : public http::StreamHandler {
 public:
  MessageStream(http::Exchange& exchange, const RouteContext& context, const Pace& pace,
                std::unique_ptr<MessageSource> source, std::optional<Fault> fault)
      : exchange_(exchange),
        context_(context),
        source_(std::move(source)),
        count_(pace.count.value_or(kEndless)),
        interval_(pace.interval),
        fault_(fault.value_or(Fault::kDrop)),
        spoilt_index_(fault ? place_fault(*fault, count_, *context.faults) : kNoIndex),
        timer_(context.loop, [this] { write_due_messages(); }) {}

  void on_writable() override {
    if (next_due_ == kNever) next_due_ = context_.loop.now();
    write_due_messages();
  }

 private:
  static constexpr std::uint64_t kEndless = UINT64_MAX;

  void write_due_messages() {
    const TimePoint now = context_.loop.now();
    if (count_ == kEndless && context_.http.is_shutting_down()) return source_->finish(exchange_);
    // One buffer serves all of a thread's streams, so that a waiting stream holds none.
    thread_local std::string message;
    while (next_ < count_) {
      if (next_due_ > now) return timer_.start_at(std::min(next_due_, now + kLongestSleep));
      message.clear();
      const bool is_spoilt = next_ == spoilt_index_;
      is_spoilt ? append_spoilt(message) : source_->append(next_, message);
      // Counting from the schedule keeps a late timer from stretching the later gaps.
      next_due_ += interval_;
      ++next_;
      const bool has_room = message.empty() || exchange_.write(message);
      if (is_spoilt && fault_ == Fault::kTruncate) return exchange_.finish({});
      if (!has_room && next_ < count_) return;
    }
    source_->finish(exchange_);
  }

  void append_spoilt(std::string& message) {
    const std::uint64_t index = next_;
    if (fault_ == Fault::kReorder) {
      // The two leave together, so that no client can stop between them and find one missing.
      next_due_ += interval_;
      source_->append(++next_, message);
    }
    if (fault_ != Fault::kDrop) source_->append(index, message);
    if (fault_ == Fault::kDuplicate) source_->append(index, message);
    if (fault_ == Fault::kTruncate) message.resize(message.size() / 2);
    if (fault_ != Fault::kCorrupt || source_->corrupt(message)) context_.faults->count(fault_);
  }

  http::Exchange& exchange_;
  const RouteContext& context_;
  std::unique_ptr<MessageSource> source_;
  std::uint64_t count_;
  Duration interval_;
  Fault fault_;
  std::uint64_t spoilt_index_;
  std::uint64_t next_ = 0;
  TimePoint next_due_ = kNever;
  net::Timer timer_;
};

bool replaces_response(Fault fault) {
  return fault == Fault::kWarning || fault == Fault::kOverload || fault == Fault::kReset ||
         fault == Fault::kStall;
}

}  // namespace

void stream_messages(http::Exchange& exchange, const RouteContext& context, const Pace& pace,
                     std::unique_ptr<MessageSource> source) {
  std::optional<Fault> fault = context.faults->draw();
  if (fault && replaces_response(*fault)) return context.faults->respond_with(*fault, exchange);
  if (fault == Fault::kStale) fault.reset();
  exchange.stream(std::make_unique<MessageStream>(exchange, context, pace, std::move(source), fault),
                  /*respond_in_pieces=*/true);
}

}  // namespace hello::server
