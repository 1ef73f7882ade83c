#pragma once

#include <memory>
#include <string>

#include "http/server/exchange.hpp"

namespace hello::server {

/// A copy of a response's body, counted against the memory budget.
struct KeptBody {
  explicit KeptBody(http::MemoryBudget::Share& memory) : claim(memory) {}

  http::MemoryBudget::Claim claim;
  std::string bytes;
};

/// What the server remembers about a connection. Made on first use.
struct ConnectionState {
  std::shared_ptr<KeptBody> previous_body;  ///< For the `stale` fault.

  std::string valid_authorization;     ///< The last Authorization that was valid.
  std::uint64_t valid_generation = 0;  ///< `PasswordChecker::generation` at that time.
  bool has_tried_password = false;

  static ConnectionState& of(http::Exchange& exchange) {
    std::any& state = exchange.peer().state;
    return state.has_value() ? *std::any_cast<ConnectionState>(&state) : state.emplace<ConnectionState>();
  }
};

}  // namespace hello::server
