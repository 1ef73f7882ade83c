#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/random.hpp"
#include "engine/ledger/request_log.hpp"
#include "engine/ledger/request_record.hpp"
#include "results/result.hpp"

namespace hello::load {

/// Picks the requests of one thread that are shown one by one: the slowest, a few at random, and those that
/// the request log wants.
class RequestSampler {
 public:
  struct Setting {
    Duration wall_clock_lead{};
    RequestLog* log = nullptr;
    std::string group;
  };

  /// How much of a request is in the result.
  enum class Share { kNone, kItsTime, kAll };

  /// `result` gets the samples, and outlives the sampler.
  RequestSampler(Setting setting, stats::Result& result) : setting_(std::move(setting)), result_(result) {}

  void fit_to_steps(std::size_t count) { bars_.resize(count, Duration::min()); }

  /// Whether a valid request is worth a call to `note`.
  bool wants(const RequestRecord& request, Duration latency) {
    return --until_next_pick_ <= 0 || latency > bars_[request.step];
  }
  void note(const RequestRecord& request, std::string_view outcome, TimePoint end, Share share);

  /// For a stream that was sound when the run closed it. Its age is no latency.
  void log_only(const RequestRecord& request, TimePoint end, bool counts) {
    if (setting_.log != nullptr && end - request.due > setting_.log->bar())
      write_line(describe(request, "valid", end), counts ? Share::kAll : Share::kNone);
  }

  /// Valid until the next call.
  const stats::RequestSample& describe(const RequestRecord& request, std::string_view outcome, TimePoint end);

  /// Hands the log the lines so far.
  void flush();

 private:
  void pick(const stats::RequestSample& sample);
  void write_line(const stats::RequestSample& sample, Share share);

  const Setting setting_;
  stats::Result& result_;
  std::vector<Duration> bars_;  ///< By step. No request up to this time is among the slowest, or is logged.
  std::int64_t until_next_pick_ = 1;
  Random random_{0};
  stats::RequestSample sample_;
  ShownUrls shown_urls_;
  std::string lines_;
};

}  // namespace hello::load
