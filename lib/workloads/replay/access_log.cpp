#include "workloads/replay/access_log.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/secrets.hpp"
#include "http/url.hpp"
#include "workloads/replay/log_file.hpp"

namespace hello::load::replay {
namespace {

constexpr std::size_t kMostShapes = 50'000;
constexpr std::size_t kLongestShape = 100;

/// Empty if it can be sent again, and its status expected.
std::string_view why_left_out(const LogLine& line) {
  if (line.target.empty() || line.target.size() > RequestList::kLongestTarget) return "with no usable path";
  if (line.method != "GET" && line.method != "HEAD") return "neither GET nor HEAD";
  if (line.status == 401 || line.status == 403) return "logged as 401 or 403";
  if (line.status >= 500) return "logged as 5xx";
  // nginx has 444 and 499 for a connection that it or the client closed.
  if (line.status == 444 || line.status == 499) return "logged as 499 or 444";
  // These answer what a log lacks: a request's exact bytes, its headers, or how fast one client sent.
  constexpr std::array kOfTheClient = {400, 406, 407, 408, 411, 412, 413, 414, 415, 416, 417,
                                       421, 425, 426, 428, 429, 431, 494, 495, 496, 497};
  if (std::ranges::binary_search(kOfTheClient, line.status))
    return "refused for their form, headers or pace (as with 400 or 429)";
  return line.status < 200 ? "with no final status" : "";
}

class LogReader {
 public:
  explicit LogReader(double speed)
      : log_{std::make_shared<RequestList>(speed), {{.is_head = false}, {.is_head = true}}} {}

  void read(std::string_view text) {
    if (++line_number_ == 1 && text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    text = trim(text);
    if (text.empty()) return;
    ++lines_;
    std::optional<LogLine> line = parse_log_line(text);
    if (!line) {
      if (unreadable_++ == 0) first_unreadable_ = line_number_;
    } else if (const std::string_view why = why_left_out(*line); !why.empty()) {
      ++left_out_[why];
    } else {
      // The headers that asked for a part, or only for what is new, are not in the log.
      if (line->status == 304 || line->status == 206) line->status = 200;
      add(*line);
    }
  }

  AccessLog finish() {
    if (2 * unreadable_ > lines_) {
      throw UsageError(
          fmt::format("line {} is not in the common or combined format, nor a JSON object with a time, a "
                      "request and a status; "
                      "{} of the {} lines cannot be read",
                      first_unreadable_, format_count(unreadable_), format_count(lines_)));
    }
    std::string reasons;
    for (const auto& [why, count] : left_out_) reasons += fmt::format(", {} {}", format_count(count), why);
    if (unreadable_ > 0)
      reasons +=
          fmt::format(", {} unreadable (the first is line {})", format_count(unreadable_), first_unreadable_);
    const std::uint64_t kept = log_.requests->size();
    if (kept == 0)
      throw UsageError("it has no request to send" + (reasons.empty() ? "" : ":" + reasons.substr(1)));
    if (kept < lines_) {
      log_.left_out = fmt::format("Left out {} of the log's {} lines:{}.", format_count(lines_ - kept),
                                  format_count(lines_), reasons.substr(1));
    }
    log_.requests->sort();
    return std::move(log_);
  }

 private:
  void add(const LogLine& line) {
    const bool is_head = line.method == "HEAD";
    const std::string shape =
        (is_head ? "HEAD " : "") + shape_of(http::path_of(line.target)).substr(0, kLongestShape);
    auto known = steps_by_shape_.find(shape);
    if (known == steps_by_shape_.end() && steps_by_shape_.size() < kMostShapes) {
      known = steps_by_shape_.emplace(shape, static_cast<std::uint32_t>(log_.steps.size())).first;
      log_.steps.push_back({without_secrets(shape), is_head});
    }
    const std::uint32_t step = known != steps_by_shape_.end() ? known->second : is_head ? 1 : 0;
    ++log_.steps[step].requests;
    log_.requests->add(line, step);
    const std::string summary =
        fmt::format("{} {} {}", line.time.time_since_epoch().count(), line.status, log_.steps[step].name);
    log_.checksum = static_cast<std::uint32_t>(
        crc32_z(log_.checksum, reinterpret_cast<const Bytef*>(summary.data()), summary.size()));
  }

  AccessLog log_;
  std::unordered_map<std::string, std::uint32_t> steps_by_shape_;
  std::map<std::string_view, std::uint64_t> left_out_;
  std::uint64_t line_number_ = 0;
  std::uint64_t lines_ = 0;  ///< That are not blank.
  std::uint64_t unreadable_ = 0;
  std::uint64_t first_unreadable_ = 0;
};

}  // namespace

AccessLog read_access_log(const std::string& path, double speed) {
  try {
    LogReader reader(speed);
    for_each_line(path, [&](std::string_view line) { reader.read(line); });
    return reader.finish();
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", printable(path), error.what()));
  }
}

}  // namespace hello::load::replay
