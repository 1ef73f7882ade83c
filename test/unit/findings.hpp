#pragma once

#include <algorithm>

#include "results/result.hpp"

namespace hello::stats {

inline bool has_finding(const Result& result, std::string_view code) {
  return std::ranges::count(result.findings, code, &Finding::code) > 0;
}

/// Throws if the result has none of that name.
inline const Figure& figure_of(const Result& result, std::string_view name) {
  return result.figures.at(std::ranges::find(result.figures, name, &Figure::name) - result.figures.begin());
}

}  // namespace hello::stats
