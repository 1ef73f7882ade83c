#include "engine/ledger/request_sampler.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "base/units.hpp"
#include "engine/phases.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kBytesHandedOver = 64 * kKiB;

/// The gaps between the requests that are picked at random grow by a factor of e over so many picks.
constexpr double kPicksPerGrowth = 100;

Duration bar_of(const stats::Slowest& slowest, std::size_t most) {
  return slowest.size() < most ? Duration::min() : slowest.back().time();
}

/// A request may wait for its connection to open before it counts as sent, or afterwards.
void divide_time(stats::RequestSample& sample, const RequestRecord& request, TimePoint end,
                 const http::ClientConnection::History& socket) {
  end = std::max(end, request.due);
  const Span waiting{request.due, std::clamp(request.first_byte, request.due, end)};
  const Span unsent{request.due, std::clamp(request.sent, request.due, waiting.end)};
  const Span opening{socket.began, socket.opened};
  sample.tls = Span{std::max(socket.began, socket.handshake_began), socket.opened}.overlap(waiting);
  sample.connect = opening.overlap(waiting) - sample.tls;
  sample.queued = unsent.end - unsent.start - opening.overlap(unsent);
  sample.first_byte = waiting.end - waiting.start - sample.queued - sample.connect - sample.tls;
  sample.transfer = end - waiting.end;
}

}  // namespace

const stats::RequestSample& RequestSampler::describe(const RequestRecord& request, std::string_view outcome,
                                                     TimePoint end) {
  sample_.at = WallTime(request.due.time_since_epoch() + setting_.wall_clock_lead);
  sample_.status = request.status;
  sample_.outcome = outcome;
  sample_.group = setting_.group;
  for (std::string* text : {&sample_.step, &sample_.url, &sample_.id}) text->clear();
  if (request.step < result_.steps.size())
    sample_.step =
        request.rowless_step != nullptr ? request.rowless_step->name : result_.steps[request.step].name;
  if (!is_utf8(sample_.step)) sample_.step = printable(sample_.step);
  const http::ClientConnection* connection =
      request.describer != nullptr ? request.describer->describe(sample_, shown_urls_) : nullptr;
  const auto socket =
      connection != nullptr ? connection->history() : http::ClientConnection::History{kNever, kNever, kNever};
  sample_.address = socket.address;
  divide_time(sample_, request, end, socket);
  return sample_;
}

void RequestSampler::note(const RequestRecord& request, std::string_view outcome, TimePoint end,
                          Share share) {
  const Duration time = end - request.due;
  const bool has_row = request.step < result_.steps.size() && !result_.steps[request.step].name.empty();
  const auto slowest_bar = [&] {
    return std::min(
        bar_of(result_.slowest, stats::kSlowestOfRun),
        has_row ? bar_of(result_.steps[request.step].slowest, stats::kSlowestOfStep) : Duration::max());
  };
  const Duration log_bar = setting_.log != nullptr ? setting_.log->bar() : Duration::max();
  const bool is_logged = setting_.log != nullptr && (time > log_bar || outcome != "valid");
  const bool is_slow = share != Share::kNone && time > slowest_bar();
  const bool is_picked = share != Share::kNone && until_next_pick_ <= 0;
  if (is_logged || is_slow || is_picked) describe(request, outcome, end);
  if (is_logged) write_line(sample_, share);
  if (is_picked) pick(sample_);
  if (is_slow) {
    keep_if_slowest(result_.slowest, sample_, stats::kSlowestOfRun);
    if (has_row) keep_if_slowest(result_.steps[request.step].slowest, sample_, stats::kSlowestOfStep);
  }
  bars_[request.step] = std::min(slowest_bar(), log_bar);
}

void RequestSampler::pick(const stats::RequestSample& sample) {
  const auto picks = static_cast<double>(++result_.urls.requests);
  result_.urls.count(sample.url, 1);
  until_next_pick_ = 1 + static_cast<std::int64_t>(random_.fraction() * std::exp(picks / kPicksPerGrowth));
}

void RequestSampler::write_line(const stats::RequestSample& sample, Share share) {
  lines_ += '{';
  append_members(lines_, sample);
  lines_ += share == Share::kAll ? ",\"warmup\":false}\n" : ",\"warmup\":true}\n";
  if (lines_.size() >= kBytesHandedOver) flush();
}

void RequestSampler::flush() {
  if (lines_.empty()) return;
  setting_.log->offer(lines_);
  lines_.clear();
}

}  // namespace hello::load
