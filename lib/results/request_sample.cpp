#include "results/request_sample.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace hello::stats {
namespace {

constexpr std::pair<std::string_view, Duration RequestSample::*> kTimings[] = {
    {"queued", &RequestSample::queued},
    {"connect", &RequestSample::connect},
    {"tls", &RequestSample::tls},
    {"first_byte", &RequestSample::first_byte},
    {"transfer", &RequestSample::transfer}};

constexpr std::pair<std::string_view, std::string RequestSample::*> kTexts[] = {
    {"outcome", &RequestSample::outcome}, {"group", &RequestSample::group},
    {"step", &RequestSample::step},       {"url", &RequestSample::url},
    {"address", &RequestSample::address}, {"id", &RequestSample::id}};

std::int64_t whole_microseconds(Duration time) {
  return std::chrono::round<std::chrono::microseconds>(time).count();
}

void append_milliseconds(std::string& out, std::int64_t microseconds) {
  char text[32];
  out.append(text, fmt::format_to(text, FMT_COMPILE("{}.{:03}"), microseconds / 1000, microseconds % 1000));
}

}  // namespace

SampleStages RequestSample::stages() const {
  // The moments between the stages are rounded, so that the stages add up to the whole.
  SampleStages rounded;
  Duration elapsed{};
  for (std::size_t i = 0; i < rounded.size(); ++i) {
    const std::int64_t before = whole_microseconds(elapsed);
    elapsed += this->*kTimings[i].second;
    rounded[i] = std::chrono::microseconds(whole_microseconds(elapsed) - before);
  }
  return rounded;
}

void append_members(std::string& out, const RequestSample& sample) {
  out += R"("at":")";
  append_rfc3339(out, sample.at);
  out += R"(","ms":)";
  append_milliseconds(out, whole_microseconds(sample.time()));
  out += R"(,"status":)";
  out += sample.status == 0 ? "null" : fmt::format_int(sample.status).c_str();
  for (const auto& [name, text] : kTexts) {
    out.append(",\"").append(name).append("\":");
    (sample.*text).empty() ? static_cast<void>(out += "null") : append_json_string(out, sample.*text);
  }
  out += R"(,"timings":{)";
  const SampleStages stages = sample.stages();
  for (std::size_t i = 0; i < stages.size(); ++i) {
    out.append("\"").append(kTimings[i].first).append("\":");
    append_milliseconds(out, stages[i].count());
    out += ',';
  }
  out.back() = '}';
}

RequestSample read_request_sample(const json::Node& json) {
  const auto at = parse_rfc3339(json["at"].text());
  if (!at) json["at"].refuse("must be an RFC 3339 time");
  RequestSample sample{.at = *at,
                       .status = json["status"] ? static_cast<int>(json["status"].count(0, 999)) : 0};
  for (const auto& [name, part] : kTimings) sample.*part = json["timings"][name].milliseconds();
  for (const auto& [name, text] : kTexts) sample.*text = json[name].text_or_empty();
  return sample;
}

void keep_if_slowest(Slowest& slowest, const RequestSample& sample, std::size_t most) {
  const auto place = std::ranges::upper_bound(slowest, sample.time(), std::greater(), &RequestSample::time) -
                     slowest.begin();
  if (static_cast<std::size_t>(place) >= most) return;
  // The fastest makes room, and its texts keep their memory.
  if (slowest.size() < most) slowest.emplace_back();
  slowest.back() = sample;
  std::rotate(slowest.begin() + place, slowest.end() - 1, slowest.end());
}

}  // namespace hello::stats
