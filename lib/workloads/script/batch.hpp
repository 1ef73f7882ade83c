#pragma once

#include <string>
#include <vector>

#include "workloads/script/raw_request.hpp"

namespace hello::load::script {

/// What one call of `request` returned: one request, or several joined. Reusing one allocates nothing.
struct Batch {
  struct Entry {
    http::ClientRequest request;
    std::string_view step;  ///< Empty if the script named none.
    std::string decoded_body;
  };

  Batch() = default;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  std::size_t size() const { return raw.size(); }

  std::string bytes;
  std::vector<RawRequest> raw;  ///< Views of `bytes`.
  std::vector<Entry> entries;   ///< One for each of `raw`, and perhaps spare ones.
  std::size_t in_flight = 0;
};

}  // namespace hello::load::script
