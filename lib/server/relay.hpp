#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "http/server/exchange.hpp"
#include "notif/decoder.hpp"
#include "server/collector.hpp"

namespace hello::server {

/// `POST /relay-notification` on one event loop: checks a notification, hands it to the sink, and answers
/// once the sink has settled it.
class Relay final : private sink::Listener {
 public:
  explicit Relay(const CollectorResources& resources);

  void serve(http::Exchange& exchange);

 private:
  struct Pending : sink::Ticket {
    http::Exchange* exchange = nullptr;
    FateCounters* counters = nullptr;
    std::size_t record_size = 0;
  };

  /// Throws a Refusal if the memory budget cannot cover `total`.
  void lend_for_decoding(std::size_t total);
  void accept(http::Exchange& exchange, const notif::ContentType& content, FateCounters& counters);
  void store(http::Exchange& exchange, FateCounters& counters);
  void answer(Pending& pending);
  void on_settled(std::span<sink::Ticket* const> tickets) override;
  void answer_settled();

  CollectorResources resources_;
  http::MemoryBudget::Claim decoding_memory_;
  std::size_t body_room_ = 0;  ///< What the body that is being decoded holds of the budget.
  notif::Decoder decoder_;
  net::Timer commit_;  ///< Expires once the requests that arrived together have been submitted.
  std::deque<Pending> tickets_;
  std::vector<Pending*> spare_;
  std::vector<sink::Ticket*> answering_;

  std::mutex settled_mutex_;
  std::vector<sink::Ticket*> settled_;
};

}  // namespace hello::server
