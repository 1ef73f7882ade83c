#pragma once

#include "support/hello_server.hpp"

namespace hello::e2e {

/// A real nginx on a free port, serving `files`.
class Nginx {
 public:
  /// `directives` go into its one `server` block.
  explicit Nginx(Protocol protocol, const std::string& directives = "");

  /// The flags that point `performance` at it.
  Arguments url_flags(const std::string& target) const;

  /// Stops it, and returns its access log: a line of `STATUS PROTOCOL SNI RESUMED` for each request.
  std::vector<std::string> stop();

  TempFolder files;

 private:
  Protocol protocol_;
  int port_ = 0;
  std::optional<Process> process_;
};

}  // namespace hello::e2e
