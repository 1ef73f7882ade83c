#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "json/node.hpp"

namespace hello::stats {

using SampleStages = std::array<std::chrono::microseconds, 5>;

/// One request, with what it takes to find it in a server's log. The texts are `printable` and hold no
/// secret. Each is empty if it is not known.
struct RequestSample {
  WallTime at;  ///< When it was due.
  // Where its time went, in this order.
  Duration queued{};
  Duration connect{};
  Duration tls{};
  Duration first_byte{};
  Duration transfer{};

  int status = 0;
  std::string outcome;  ///< `valid`, `unfinished`, or the cause of its failure.
  std::string group;
  std::string step;
  std::string url;
  std::string address;
  std::string id;

  Duration time() const { return queued + connect + tls + first_byte + transfer; }

  // As they are saved, so that a report shows the same before and after saving.
  Duration saved_time() const { return std::chrono::round<std::chrono::microseconds>(time()); }
  SampleStages stages() const;
};

/// Appends the members of a sample's JSON object, without its braces. Cheap enough for every request.
void append_members(std::string& out, const RequestSample& sample);
RequestSample read_request_sample(const json::Node& json);

/// The slowest requests, slowest first.
using Slowest = std::vector<RequestSample>;
inline constexpr std::size_t kSlowestOfRun = 20;
inline constexpr std::size_t kSlowestOfStep = 3;

/// Adds the sample if it is among the `most` slowest.
void keep_if_slowest(Slowest& slowest, const RequestSample& sample, std::size_t most);

/// The URLs of requests that were picked at random. They tell a URL that is slow from one that is common.
struct UrlCensus {
  /// One that is common will be among the first so many.
  static constexpr std::size_t kMostUrls = 2000;

  std::uint64_t requests = 0;
  std::map<std::string, std::uint64_t> by_url;

  void count(const std::string& url, std::uint64_t times) {
    if (by_url.size() < kMostUrls || by_url.contains(url)) by_url[url] += times;
  }
};

}  // namespace hello::stats
