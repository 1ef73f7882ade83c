#pragma once

#include <gmock/gmock.h>

#include <csignal>

#include "support/process.hpp"
#include "support/raw_socket.hpp"

namespace hello::e2e {

struct Protocol {
  bool tls = false;
  bool http2 = false;

  std::string name() const { return std::string(http2 ? "http2" : "http1") + (tls ? "_tls" : ""); }
};

inline constexpr Protocol kHttp1{};
inline constexpr Protocol kHttp1Tls{.tls = true};
inline constexpr Protocol kHttp2{.http2 = true};
inline constexpr Protocol kHttp2Tls{.tls = true, .http2 = true};

/// The flags that make `performance` speak it, apart from the URL.
Arguments protocol_flags(Protocol protocol);

/// The path of a file that certs/make-certs wrote for this test, such as `ca.pem`.
std::string certificate(const std::string& name);

struct CurlResponse {
  int status = 0;      ///< 0 if none came.
  std::string header;  ///< In lower case.
  std::string body;
  Outcome curl;
};

/// The real `hello` on a free port, listening once constructed. It discards notifications unless it is
/// given a sink. Unless the test stopped it, it must end cleanly.
class HelloServer {
 public:
  /// `wrapper` is a command to run it under, such as `prlimit`.
  explicit HelloServer(const Arguments& flags = {}, Protocol protocol = kHttp1,
                       const Arguments& wrapper = {});
  ~HelloServer();

  int port() const { return port_; }
  std::string url(const std::string& target = "/") const;
  Process& process() { return process_; }

  /// Sends a signal and waits for the end.
  Outcome stop(int signal = SIGTERM);

  /// Asks with curl, over the server's protocol. With `body`, that is posted.
  CurlResponse curl(const std::string& target, const Arguments& options = {},
                    const std::optional<std::string>& body = std::nullopt) const;

  /// A sample from /metrics, such as `hello_faults_total{kind="reset"}`. Throws if there is none.
  double metric(const std::string& sample, const Arguments& curl_options = {}) const;

  /// Connected, and secured if the protocol says so.
  RawSocket connect() const;

  /// The flags that point `performance` at this server, over its protocol.
  Arguments target_flags() const;
  /// The same for a run that is given a URL.
  Arguments url_flags(const std::string& target) const;

 private:
  Protocol protocol_;
  TempFolder files_;
  Process process_;
  int port_ = 0;
  bool stopped_ = false;
};

/// The base of tests that run once for each protocol.
class OverProtocols : public testing::TestWithParam<Protocol> {};

}  // namespace hello::e2e

#define RUN_OVER_PROTOCOLS(suite, ...)                            \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), \
                           [](const auto& test) { return test.param.name(); })
#define RUN_OVER_ALL_PROTOCOLS(suite) RUN_OVER_PROTOCOLS(suite, kHttp1, kHttp1Tls, kHttp2, kHttp2Tls)
