#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "collector/arrival.hpp"
#include "collector/context.hpp"
#include "http/server/memory_budget.hpp"
#include "notif/decoder.hpp"

namespace hello::server {

/// Validates notifications and submits their records to the sink, within the memory budget. For one thread.
class RecordMaker {
 public:
  struct Verdict {
    Outcome outcome = Outcome::kAccepted;  ///< If it is kAccepted or kMarked, the sink has the last word.
    std::string cause;
    std::size_t record_size = 0;  ///< Taken from the memory budget. The caller gives it back.
    bool is_decoded = false;
    bool is_draft = false;  ///< A draft is judged and counted only when the spool finishes it.
    std::optional<std::uint64_t> subscription_id;
  };

  /// `memory` is the share of its thread. With `is_on_loop`, a small body that proves to be much work gets
  /// kTooLarge, and is to be submitted again on another thread.
  RecordMaker(const CollectorContext& context, http::MemoryBudget::Share& memory, bool is_for_udp,
              bool is_on_loop);

  /// Fills in `verdict`, and only then submits the record. If this returns kPending, the sink will settle
  /// `ticket`, perhaps before the return. If there is no record, it returns kStored. While its modules
  /// load, it submits a draft if the sink takes those, and otherwise waits.
  sink::Outcome submit(const Arrival& arrival, Device& device, Verdict& verdict, sink::Ticket& ticket);

  /// The same, but the record or draft goes to `store`, and lasts only for that call.
  sink::Outcome make(const Arrival& arrival, Device& device, Verdict& verdict,
                     const std::function<sink::Outcome(std::string_view)>& store);

  /// Makes the work on a large body, now or later, end early. Any thread may call it.
  void cancel() { is_cancelled_ = true; }

 private:
  /// Throws a Refusal for what is not to be stored.
  const notif::Notification& decode(const Arrival& arrival, Verdict& verdict);
  std::string describe_subscription(const Arrival& arrival, Device& device,
                                    const notif::Notification& notification);
  /// Throws a Refusal if the memory budget cannot cover `total` bytes.
  void reserve_for_decoding(std::size_t total);

  const CollectorContext context_;
  const bool is_on_loop_;
  http::MemoryBudget::Share& memory_;
  http::MemoryBudget::Claim decoding_memory_{memory_};
  std::size_t body_size_ = 0;
  std::atomic<bool> is_cancelled_ = false;
  notif::Decoder decoder_;
};

}  // namespace hello::server
