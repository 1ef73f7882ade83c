#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/result.hpp"

// How every report, and the live view, writes a value.

namespace hello::report {

/// The parts that are not empty, with `separator` between them.
std::string joined(std::vector<std::string> parts, std::string_view separator = ", ");

std::vector<std::string> names_of(const stats::Varied& varied);

/// `bandwidth=1mbit, encoding=xml`.
std::string varied_text(const stats::Varied& varied);

std::string bottleneck_text(const std::string& bottleneck);

inline std::string title_or(const std::string& users_own, const std::string& usual) {
  return users_own.empty() ? usual : users_own;
}

/// The first line of a report for a terminal, if the user gave it a title.
std::string title_line(const std::string& title);

/// `1 thread`, `2,000 connections`.
std::string counted(std::uint64_t count, std::string_view noun);

/// `2024-02-01 12:00:00 UTC`.
std::string date_text(WallTime time);

/// `12:00:00`, in UTC, with so many decimals.
std::string clock_text(WallTime time, std::size_t decimals = 0);

/// `n/a` when there is none.
std::string duration_text(std::optional<Duration> duration);

/// `1,200/s`, or `n/a`.
std::string rate_text(std::optional<double> rate);

}  // namespace hello::report
