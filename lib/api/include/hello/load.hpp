#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hello/error.hpp"

namespace hello {

struct LoadOptions {
  /// The target. Empty if the flags name it.
  std::string url{};
  /// The arguments that `performance` would get, one in each string and with no quoting for a shell:
  /// `{"--rate=500", "--duration=2s", "--threshold=p99<20ms"}`. Those that name output files are refused.
  std::vector<std::string> flags{};
};

class HELLO_API LoadResult {
 public:
  bool passed = false;    ///< Whether `performance` would exit with 0.
  std::string verdict{};  ///< One line: why the run failed, or what it met.
  std::string report{};   ///< The text report.
  std::string json{};     ///< The whole result, as `--json` writes it.

  // Requests, by what became of them.
  std::uint64_t valid = 0;
  std::uint64_t failed = 0;
  std::uint64_t unfinished = 0;  ///< Still in flight when the run ended.
  std::uint64_t unsent = 0;      ///< Due, but never written.

  std::map<std::string, std::uint64_t> errors{};  ///< By cause: `body_mismatch`, `status`, `timeout`, ...
  std::map<int, std::uint64_t> statuses{};
  std::vector<std::string> warnings{};  ///< Reasons not to trust the figures.
  std::optional<double> max_rate{};     ///< The requests a second that `--find_max_rate` confirmed.

  /// Any figure that a threshold can name, such as `p99`, `first_byte.mean`, `request_rate` or `error_rate`,
  /// of the run or of one step. Times are in milliseconds, and `error_rate` is from 0 to 1.
  /// Throws an Error if there is no such figure or the run has no data for it, so that no assertion passes
  /// on nothing.
  double figure(std::string_view name, std::string_view step = {}) const;

 private:
  friend struct LoadResultAccess;
  struct Measurements;
  std::shared_ptr<const Measurements> measurements_;
};

/// Runs what `performance` runs, on threads of its own, and waits for the end. Failed requests and missed
/// thresholds are in the result. Throws an Error for a bad flag, or if the run cannot start. It handles no
/// signal, and several threads may call it at once.
HELLO_API LoadResult run_load(const LoadOptions& options);

}  // namespace hello
