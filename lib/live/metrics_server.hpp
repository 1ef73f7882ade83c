#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "live/board.hpp"

namespace hello::http {
class HttpServer;
}

namespace hello::live {

/// A run's figures in Prometheus's text format. A figure that has no data has no sample.
std::string metrics_text(const Board::Snapshots& groups);

struct MetricsAddress {
  std::string host;
  std::uint16_t port = 0;  ///< 0 picks one.
};

/// Serves a board to Prometheus at `/metrics`, from a thread of its own.
class MetricsServer {
 public:
  /// `board` outlives it. Throws a StartError if it cannot listen.
  MetricsServer(const MetricsAddress& address, const Board& board);
  ~MetricsServer();

  std::string url() const;

 private:
  std::unique_ptr<http::HttpServer> server_;
};

}  // namespace hello::live
