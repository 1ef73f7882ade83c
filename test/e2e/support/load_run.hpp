#pragma once

#include <nlohmann/json.hpp>

#include "support/process.hpp"

namespace hello::e2e {

/// A finished run of the real `performance`.
struct LoadRun : Outcome {
  nlohmann::json result;

  /// The number at a JSON pointer such as `/requests/valid`. Throws if there is none.
  double operator[](const std::string& pointer) const;
  bool warns(const std::string& code) const;
};

/// `performance` with `flags`, running in the background.
class Load {
 public:
  explicit Load(const Arguments& flags, const Arguments& wrapper = {});

  Process& process() { return process_; }

  /// Also checks that the counts in the result add up.
  LoadRun wait();

 private:
  TempFolder files_;
  Process process_;
};

inline LoadRun load(const Arguments& target, const Arguments& flags = {}) {
  return Load(target + flags).wait();
}

}  // namespace hello::e2e
