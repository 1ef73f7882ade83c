#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hello/error.hpp"
#include "hello/http_client.hpp"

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
  bool control = false;  ///< For other processes. `Server`'s own methods work without it.
  std::string stubs{};   ///< A file or folder of WireMock mappings. Handlers come before them.
};

struct HELLO_API ReceivedRequest {
  std::string method{};
  std::string path{};   ///< As sent, still percent-encoded.
  std::string query{};  ///< As sent, without the `?`.
  HeaderList headers{};
  std::string body{};  ///< Whole for a handler. `Server::requests` keeps the first 64 KiB.
  std::uint64_t body_size = 0;
  /// For a handler: the decoded text that each `{name}` of its pattern matched, and `*` if it has one.
  std::map<std::string, std::string> path_parameters{};

  /// The first field of that name, in any letter case.
  std::optional<std::string> header(std::string_view name) const;
  /// The decoded value of the query's first parameter of that name.
  std::optional<std::string> query_parameter(std::string_view name) const;
};

/// Runs on one of the server's threads, which serves nothing else meanwhile. A status of 0 means 200. If it
/// throws, the answer is 500 with the exception's message.
using Handler = std::function<Response(const ReceivedRequest&)>;

/// `hello` inside your own process, on threads of its own. It handles no signal and reads no flag. Its
/// methods may be called from any thread, handlers included, and a change holds for every later request.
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

  /// Has `handler` answer in place of the built-in routes. `method` may be `*` for any, and GET brings HEAD
  /// with it. In `pattern`, `{name}` stands for one segment, and a last segment of `*` for the rest of the
  /// path. Where several match, the newest answers. Lags and faults apply. Throws an Error.
  void handle(std::string_view method, std::string_view pattern, Handler handler);

  // As --echo_request_lag with --echo_lag_distribution, --message_interval and --fault. Each throws an Error.
  void set_lag(std::chrono::microseconds mean, std::string_view distribution = "fixed");
  void set_message_interval(std::chrono::microseconds interval);
  void set_fault(std::string_view fault);

  /// The latest 1,000 requests or 8 MiB of them, oldest first. A request is listed before it is answered.
  std::vector<ReceivedRequest> requests() const;
  /// How many have come since the last `clear_requests`, with those that are no longer listed.
  std::uint64_t request_count() const;
  void clear_requests();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace hello
