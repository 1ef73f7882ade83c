// What the slowest requests have in common. The declarations are in diagnosis.hpp.
#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <map>
#include <span>

#include "base/text.hpp"
#include "base/units.hpp"
#include "judge/blame.hpp"
#include "judge/diagnosis/diagnosis.hpp"

namespace hello::stats {
namespace {

using SlowRequests = std::span<const RequestSample>;

SlowRequests slower_than(const Result& result, Duration bar) {
  return {result.slowest.begin(), std::ranges::find_if(result.slowest, [&](const RequestSample& each) {
            return each.time() <= bar;
          })};
}

double count_over(const Histogram& times, Duration bar) {
  const std::vector<std::uint64_t>& buckets = times.buckets();
  double count = 0;
  for (std::size_t i = Histogram::bucket_of(static_cast<std::uint64_t>(bar.count())) + 1; i < buckets.size();
       ++i)
    count += static_cast<double>(buckets[i]);
  return count;
}

/// Whether something that has `share` of all requests holds most of the slow ones, beyond any chance.
bool holds_most(double held, double slow, double share) {
  if (held < 1 || held < 0.7 * slow || share > 0.6 * held / slow) return false;
  return cdf(complement(boost::math::binomial(slow, share), held - 1)) < 1e-5;
}

/// The commonest value of a member, and how many have it.
std::pair<std::string, double> commonest(SlowRequests slow, std::string RequestSample::* member) {
  std::map<std::string, double> counts;
  for (const RequestSample& each : slow) ++counts[each.*member];
  return *std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
}

std::string describe_slow_url(const Result& result, SlowRequests slow) {
  const auto [url, held] = commonest(slow, &RequestSample::url);
  const double seen = result.urls.by_url.contains(url) ? static_cast<double>(result.urls.by_url.at(url)) : 0;
  // The census is a sample too.
  const double share = (seen + 2) / (static_cast<double>(result.urls.requests) + 2);
  if (url.empty() || !holds_most(held, static_cast<double>(slow.size()), share)) return {};
  return fmt::format("{} of the {} slowest requests went to {}.", held, slow.size(), url);
}

std::string describe_slow_address(const Result& result, SlowRequests slow) {
  const auto [address, held] = commonest(slow, &RequestSample::address);
  const Connections& connections = result.connections;
  // Other origins have other addresses, and do other work.
  if (!connections.addresses.contains(address) || result.config.contains("allow_origin")) return {};
  const double share =
      static_cast<double>(connections.addresses.at(address)) / static_cast<double>(connections.opened);
  if (!holds_most(held, static_cast<double>(slow.size()), share)) return {};
  return fmt::format(
      "{} of the {} slowest requests went to the address {}, which had {:.0f}% of the connections.", held,
      slow.size(), printable(address), share * 100);
}

std::string describe_slow_step(const Result& result, Duration bar) {
  const Histogram all = all_latency(result);
  const double slow = count_over(all, bar);
  for (const Step& step : result.steps) {
    const Histogram own = all_latency(step);
    const double held = std::min(slow, count_over(own, bar));
    const double share = static_cast<double>(own.count()) / static_cast<double>(all.count());
    if (!holds_most(held, slow, share)) continue;
    return fmt::format("The step '{}' has {} of the requests, but {} of those that took over {}.",
                       printable(step.name), format_percent(share), format_percent(held / slow),
                       format_duration(bar));
  }
  return {};
}

/// How many requests would have waited for at least half of a stall that held up every one.
double caught_by_stall(const Result& result, Duration length) {
  const double arrivals = result.request_rate().value_or(0) * to_seconds(length) / 2;
  const double users =
      static_cast<double>(result.connections.asked) * config_number(result.config, "in_flight").value_or(1);
  return result.open_loop ? arrivals : std::min(arrivals, users);
}

}  // namespace

std::string describe_slow_place(const Result& result, Duration bar) {
  const SlowRequests slow = slower_than(result, bar);
  if (slow.empty()) return {};
  if (std::string sentence = describe_slow_address(result, slow); !sentence.empty()) return sentence;
  const std::string step = describe_slow_step(result, bar);
  const std::string url = describe_slow_url(result, slow);
  const RequestSample& slowest = slow.front();
  const bool is_named_by_url = slowest.step.starts_with('/') && slowest.url.ends_with(slowest.step);
  return step.empty() ? url : url.empty() || is_named_by_url ? step : step + " " + url;
}

std::string describe_slow_connecting(const Result& result, Duration bar) {
  const SlowRequests slow = slower_than(result, bar);
  const auto share_of = [](const RequestSample& each) {
    return to_seconds(each.connect + each.tls) / to_seconds(each.time());
  };
  const auto held =
      std::ranges::count_if(slow, [&](const RequestSample& each) { return share_of(each) > 0.6; });
  // The slowest few say nothing of a limit that many more have missed.
  const bool are_typical = count_over(all_latency(result), bar) <=
                           2 * static_cast<double>(result.connections.opened + result.connections.failed);
  if (held < 3 || 10 * held < 8 * std::ssize(slow) || !are_typical) return {};
  const auto in_tls =
      std::ranges::count_if(slow, [](const RequestSample& each) { return each.tls > each.connect; });
  return fmt::format("In {} of the {} slowest requests, most of the time went into {}.", held, slow.size(),
                     2 * in_tls > held ? "the TLS handshake" : "connecting");
}

std::string describe_stall(const Result& result, Duration bar) {
  const SlowRequests slow = slower_than(result, bar);
  if (slow.empty()) return {};
  const Duration length = slow.front().time();
  if (length < 10 * result.latency.percentile(50).value_or(length) ||
      (!result.unobserved && pauses_explain(result, length)))
    return {};
  // What a stall has held up ends together.
  const WallTime end = slow.front().at + length;
  double together = 0;
  double at_server = 0;  // The others may only have been queued behind one slow request.
  for (const RequestSample& each : slow) {
    if (each.time() <= length / 2 || abs(each.at + each.time() - end) >= length / 10) continue;
    ++together;
    if (each.queued < each.time() / 2) ++at_server;
  }
  const double expected = caught_by_stall(result, length);
  if (at_server < 3 || together < std::clamp(0.7 * expected, 3.0, 8.0) ||
      count_over(all_latency(result), length / 2) < 0.7 * expected)
    return {};
  const int decimals = length < std::chrono::milliseconds(500) ? 2 : 1;
  return fmt::format("Everything stalled from {:.{}f} to {:.{}f} s, which began at {} UTC.",
                     to_seconds(slow.front().at - result.started_at), decimals,
                     to_seconds(end - result.started_at), decimals,
                     format_rfc3339(slow.front().at).substr(11, 10));
}

}  // namespace hello::stats
