#pragma once

#include <string>
#include <unordered_map>

#include "engine/ledger/step_table.hpp"
#include "http/client/client_connection.hpp"
#include "results/request_sample.hpp"

namespace hello::load {

/// The URLs that were last shown, by their targets. Finding the secrets in one takes microseconds.
struct ShownUrls {
  struct Shown {
    std::size_t origin = 0;
    std::string url;
  };
  static constexpr std::size_t kMost = 4096;

  std::unordered_map<std::string, Shown> by_target;
};

/// Says more of a request than the ledger keeps of each. It is asked, as the request ends, for the few that
/// are shown one by one.
class Describer {
 public:
  /// Sets the sample's `url` and `id`. Returns the connection that the request took, or null.
  virtual const http::ClientConnection* describe(stats::RequestSample& /*sample*/,
                                                 ShownUrls& /*shown*/) const {
    return nullptr;
  }

 protected:
  ~Describer() = default;
};

/// What the ledger keeps of a request while it is in flight.
struct RequestRecord {
  TimePoint due;
  TimePoint sent;  ///< The first time.
  std::size_t step = 0;
  TimePoint first_byte = kNever;
  int status = 0;  ///< 0 if no response began, or if it has none.
  std::uint32_t resends = 0;
  StepTable::Entry* rowless_step = nullptr;  ///< Set if its step has only a tally.
  const Describer* describer = nullptr;
};

}  // namespace hello::load
