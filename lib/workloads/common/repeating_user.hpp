#pragma once

#include "engine/user.hpp"

namespace hello::load {

/// Sends the same request again and again. What `prepared` points to belongs to the workload.
class RepeatingUser final : public User {
 public:
  explicit RepeatingUser(PreparedRequest prepared) : prepared_(prepared) {}
  PreparedRequest prepare(std::uint64_t) override { return prepared_; }

 private:
  PreparedRequest prepared_;
};

}  // namespace hello::load
