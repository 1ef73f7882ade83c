#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "hello/error.hpp"

namespace hello {

/// Each member means what the `hello` flag of the same name does.
struct ServerOptions {
  std::string address = "127.0.0.1";
  std::uint16_t port = 0;  ///< 0 picks a free one.
  unsigned num_threads = 1;
  std::chrono::microseconds echo_request_lag{};
  std::string fault{};  ///< Like `corrupt:0.01,reset:5%`.
  std::uint64_t seed = 1;
  std::string tls_cert{};
  std::string tls_key{};
  std::string sink = "discard";
};

/// `hello` inside your own process, on threads of its own. It handles no signal and reads no flag.
class HELLO_API Server {
 public:
  /// Listening when it returns. Throws an Error.
  explicit Server(const ServerOptions& options = {});
  Server(Server&& other) noexcept;
  Server& operator=(Server&& other) noexcept;
  /// Gives the requests in flight a second to finish, and flushes the sink.
  ~Server();

  std::uint16_t port() const;
  /// Like `http://127.0.0.1:40123`.
  std::string url() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace hello
