#pragma once

#include "hello/error.hpp"

namespace hello {

/// Returns `action()`, and turns our private exceptions into the public one.
template <typename Action>
auto with_public_errors(const Action& action) -> decltype(action()) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
}

}  // namespace hello
