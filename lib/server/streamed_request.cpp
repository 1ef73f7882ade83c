#include "server/streamed_request.hpp"

#include <string>

#include "base/units.hpp"
#include "server/guard.hpp"

namespace hello::server {
namespace {

constexpr std::size_t kMostHeld = 16 * kKiB;

/// The start of a request's body.
struct Held {
  std::string bytes;
  bool is_all = false;
};

class Holder final : public http::StreamHandler {
 public:
  Holder(http::Exchange& exchange, std::shared_ptr<Held> held)
      : exchange_(exchange), held_(std::move(held)) {}

  void on_data(std::string_view piece) override {
    if (held_->bytes.size() + piece.size() > kMostHeld)
      return exchange_.refuse(503, "over 16 KiB came before the password was checked; try again");
    held_->bytes += piece;
  }
  void on_end() override { held_->is_all = true; }

 private:
  http::Exchange& exchange_;
  std::shared_ptr<Held> held_;
};

void hand_over(http::Exchange& exchange, const StreamOpener& open, const Held& held) {
  std::unique_ptr<http::StreamHandler> owned = open(exchange);
  if (!owned) return;
  http::StreamHandler& handler = *owned;
  exchange.stream(std::move(owned), /*respond_in_pieces=*/true);
  if (!held.bytes.empty()) handler.on_data(held.bytes);
  if (held.is_all) handler.on_end();
}

}  // namespace

void open_stream(http::Exchange& exchange, const StreamOpener& open) {
  hand_over(exchange, open, {});
}

void open_stream_if_admitted(http::Exchange& exchange, const StreamOpener& open, const Guard& guard) {
  if (!exchange.reserve(kMostHeld)) return;
  // The exchange destroys the holder when the peer goes, which `watched` then shows.
  auto held = std::make_shared<Held>();
  const std::weak_ptr<Held> watched = held;
  exchange.stream(std::make_unique<Holder>(exchange, std::move(held)), /*respond_in_pieces=*/false);
  guard.check(
      exchange, [&exchange, &open, watched] { hand_over(exchange, open, *watched.lock()); },
      [&exchange, watched] { return !watched.expired() && !exchange.response().is_error; });
}

}  // namespace hello::server
