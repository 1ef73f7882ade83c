#pragma once

#include <functional>
#include <string>

#include "base/descriptor.hpp"

// A script prints to standard output, where the report and a result may go too.

namespace hello::performance {

/// While it exists, what is written to standard output goes to another descriptor.
class StandardOutputDiversion {
 public:
  explicit StandardOutputDiversion(int descriptor);
  StandardOutputDiversion(const StandardOutputDiversion&) = delete;
  StandardOutputDiversion& operator=(const StandardOutputDiversion&) = delete;
  ~StandardOutputDiversion();

 private:
  Descriptor original_;
};

/// Runs `action`, and returns what it wrote to standard output.
std::string capture_standard_output(const std::function<void()>& action);

}  // namespace hello::performance
