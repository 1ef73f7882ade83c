#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "http/server/exchange.hpp"
#include "notif/decoder.hpp"
#include "server/routes/routes.hpp"

namespace hello::server {

/// `POST /relay-notification` on one event loop: checks a notification, hands it to the sink, and answers
/// once the sink has stored or failed it.
class Relay final : private sink::Listener {
 public:
  explicit Relay(const RouteContext& context);

  void serve(http::Exchange& exchange);

 private:
  struct Pending : sink::Ticket {
    http::Exchange* exchange = nullptr;
    OutcomeCounters* counters = nullptr;
    std::size_t record_size = 0;
  };

  /// Throws a Refusal if the memory budget cannot cover `total`.
  void reserve_for_decoding(std::size_t total);
  void accept(http::Exchange& exchange, const notif::ContentType& content, OutcomeCounters& counters);
  void store(http::Exchange& exchange, OutcomeCounters& counters);
  void answer(Pending& pending);
  void on_settled(std::span<sink::Ticket* const> tickets) override;
  void answer_settled();

  RouteContext context_;
  http::MemoryBudget::Claim decoding_memory_;
  std::size_t body_memory_ = 0;  ///< Bytes of the memory budget that the current request's body takes.
  notif::Decoder decoder_;
  net::Timer commit_;  ///< Expires once the requests that arrived together have been submitted.
  std::deque<Pending> tickets_;
  std::vector<Pending*> free_tickets_;
  std::vector<sink::Ticket*> answering_;

  std::mutex settled_mutex_;
  std::vector<sink::Ticket*> settled_;
};

}  // namespace hello::server
