#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "collector/arrival.hpp"
#include "collector/context.hpp"
#include "collector/record_maker.hpp"

namespace hello::server {

/// Where every transport hands in its notifications. It validates each, stores it, counts it in
/// `hello_notifications_total`, and gives the transport a receipt. It belongs to one event loop.
///
/// A body that would hold the loop for more than a few milliseconds is decoded on another thread, so over
/// HTTP a later, smaller one can overtake it. Without a spool, arrivals also wait on that thread for modules
/// that are loading.
/// The sink must be closed before this is destroyed. Arrivals that are still unfinished then get no receipt.
class Intake final : private sink::Listener {
 public:
  using OnReceipt = std::function<void(const Receipt&)>;

  enum class Transport : bool { kHttp, kUdp };

  Intake(const CollectorContext& context, Transport transport, OnReceipt on_receipt);
  ~Intake();

  /// `on_receipt` is called once for each arrival, on the loop, during this call or later. It may submit
  /// another. Whether `--encodings` allows the encoding is for the caller to check.
  void submit(const Arrival& arrival);

 private:
  /// An arrival from `submit` until its receipt.
  struct Job : sink::Ticket {
    RecordMaker::Verdict verdict;
    std::optional<notif::Encoding> encoding;
    std::string peer;
    std::shared_ptr<Device> device;
    void* tag = nullptr;
  };
  struct Background;

  Job& new_job(const Arrival& arrival);
  bool needs_background(const Arrival& arrival) const;
  void submit_in_background(const Arrival& arrival, Job& job);
  void explain_sink_failure(Job& job) const;
  void finish(Job& job);
  void on_settled(std::span<sink::Ticket* const> tickets) override;
  void finish_settled();

  CollectorContext context_;
  const bool is_for_udp_;
  OnReceipt on_receipt_;
  RecordMaker maker_;
  std::string last_peer_;
  std::shared_ptr<Device> last_device_;
  net::Timer commit_;  ///< Expires once the notifications that arrived together have been submitted.
  std::deque<Job> jobs_;
  std::vector<Job*> free_jobs_;
  std::vector<sink::Ticket*> finishing_;

  std::mutex settled_mutex_;
  std::vector<sink::Ticket*> settled_;

  std::unique_ptr<Background> background_;  ///< Null until a large body comes. Its thread uses the above.
};

}  // namespace hello::server
