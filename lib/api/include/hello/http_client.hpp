#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hello/error.hpp"

namespace hello {

/// Names and values, in order.
using HeaderList = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method = "GET";
  std::string target = "/";  ///< Path and query. What a URL cannot hold is escaped.
  HeaderList headers{};      ///< Host and Content-Length are added.
  std::string body{};
};

struct HELLO_API Response {
  int status = 0;
  HeaderList headers{};
  std::string body{};

  /// The first field of that name, in any letter case.
  std::optional<std::string> header(std::string_view name) const;
};

struct ClientOptions {
  bool http2 = false;  ///< By ALPN over TLS, and otherwise by prior knowledge.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);  ///< For connecting, and for each request.
  std::size_t max_response_size = std::size_t{64} << 20;
  std::string ca_cert{};  ///< A PEM file of the CAs to trust. Empty for the system's.
  bool insecure = false;  ///< Verify neither the server's certificate nor its name.
  std::string client_cert{};
  std::string client_key{};  ///< Empty if the key is in the certificate's file.
};

/// Sends one request at a time to one server, and waits for the whole response. It keeps its connection, and
/// makes a new one when that has ended. For one thread at a time.
class HELLO_API HttpClient {
 public:
  /// `url` is like `https://user:password@host:8443`, and any path in it goes in front of every target.
  /// Resolves the name and reads the certificates, but does not connect yet.
  explicit HttpClient(std::string_view url, const ClientOptions& options = {});
  HttpClient(HttpClient&& other) noexcept;
  HttpClient& operator=(HttpClient&& other) noexcept;
  ~HttpClient();

  /// Any status is a response. Throws an Error if no complete one comes; a request that the server may have
  /// acted on is never sent again.
  Response send(const Request& request);

  Response get(std::string_view target);
  Response post(std::string_view target, std::string_view body,
                std::string_view content_type = "application/octet-stream");

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace hello
