#include "services/echo/dribble.hpp"

#include <algorithm>
#include <memory>

namespace hello::server {
namespace {

using namespace std::chrono_literals;

/// Pieces that are due closer together than this leave as one, which bounds the work for a fine dribble.
constexpr Duration kShortestPause = 1ms;
constexpr std::uint64_t kLargestWrite = 64 * kKiB;

class DribbleHandler final : public http::StreamHandler {
 public:
  DribbleHandler(http::Exchange& exchange, net::EventLoop& loop, const Dribble& dribble)
      : exchange_(exchange),
        loop_(loop),
        dribble_(dribble),
        body_(exchange.response().body),
        timer_(loop, [this] { send(); }) {}

  void on_writable() override {
    if (start_ == kNever) start_ = loop_.now();
    send();
  }

 private:
  bool is_timed() const { return dribble_.duration > Duration::zero(); }

  TimePoint due_time(std::uint64_t piece) const {
    const auto shares = static_cast<double>(piece + (dribble_.waits_first ? 1 : 0));
    return start_ +
           from_seconds(to_seconds(dribble_.duration) * shares / static_cast<double>(dribble_.pieces));
  }

  /// Moves `due_bytes_` past the pieces whose time has come. Without a duration that is the next piece alone,
  /// so that each leaves in a chunk of its own.
  void release_pieces(TimePoint now) {
    while (released_ < dribble_.pieces && due_time(released_) <= now) {
      const std::uint64_t size = dribble_.piece_size > 0 ? dribble_.piece_size : next_line_size();
      due_bytes_ = ++released_ == dribble_.pieces ? body_.size() : std::min(body_.size(), due_bytes_ + size);
      if (!is_timed() || due_bytes_ - sent_ >= kLargestWrite) break;
    }
  }

  std::uint64_t next_line_size() const { return body_.piece(due_bytes_).find('\n') + 1; }

  void send() {
    const TimePoint now = loop_.now();
    if (sent_ == due_bytes_) release_pieces(now);
    while (sent_ < due_bytes_) {
      const std::string_view bytes =
          body_.piece(sent_).substr(0, std::min(due_bytes_ - sent_, kLargestWrite));
      sent_ += bytes.size();
      if (!exchange_.write(bytes)) return;
    }
    if (released_ == dribble_.pieces) return exchange_.finish({});
    timer_.start_at(std::max(due_time(released_), now + (is_timed() ? kShortestPause : 1ns)));
  }

  http::Exchange& exchange_;
  net::EventLoop& loop_;
  const Dribble dribble_;
  const http::Body body_;
  net::Timer timer_;
  TimePoint start_ = kNever;
  std::uint64_t released_ = 0;  ///< Pieces whose time has come.
  std::uint64_t due_bytes_ = 0;
  std::uint64_t sent_ = 0;
};

}  // namespace

void respond_slowly(http::Exchange& exchange, const Dribble& dribble, net::EventLoop& loop,
                    FaultInjector& faults) {
  // `stale` needs the body before this one, which is not kept here, and the faults from `drop` on need
  // messages.
  if (const auto fault = faults.draw(); fault && *fault != Fault::kStale && *fault < Fault::kDrop)
    return faults.respond_with(*fault, exchange);
  http::Response& response = exchange.response();
  if (response.body.empty()) return exchange.respond();
  auto handler = std::make_unique<DribbleHandler>(exchange, loop, dribble);
  if (!dribble.declares_size) response.body = {};
  exchange.stream(std::move(handler), /*respond_in_pieces=*/true);
}

}  // namespace hello::server
