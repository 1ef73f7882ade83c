#pragma once

#include "generator/plan.hpp"

namespace hello::load {

using Arguments = std::vector<std::string>;

inline Plan plan_of(const Arguments& arguments) {
  return make_plan(CommandLine(run_spec(), arguments));
}

inline Arguments operator+(Arguments first, const Arguments& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

}  // namespace hello::load
