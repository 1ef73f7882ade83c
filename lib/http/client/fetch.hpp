#pragma once

#include <string>

#include "http/client/http_client.hpp"
#include "net/system_loop.hpp"

namespace hello::http {

struct FetchedResponse {
  int status = 0;
  Headers headers;
  std::string body;
  Headers trailers;
};

/// Sends one request at a time on an event loop of its own, for code that can wait. It keeps its connection.
class Fetcher final : private HttpClient::Observer, private ClientConnection::Observer, private Call {
 public:
  explicit Fetcher(Target target, std::size_t largest_body = 64 * kMiB);

  /// Connecting and the request each have the target's timeout. Throws a StartError that names the cause.
  FetchedResponse fetch(const ClientRequest& request);

 private:
  void on_opened(const Opening& opening, bool first_attempt) override;
  void on_open_failed(const Failure& failure, bool first_attempt) override;

  void on_progress(TimePoint) override {}
  void on_open_failed(const Failure&, TimePoint) override {}

  void on_status(int status, TimePoint first_byte) override;
  void on_field(std::string_view name, std::string_view value) override;
  void on_body(std::string_view piece) override;
  void on_trailer(std::string_view name, std::string_view value) override;
  void on_complete(const Completion& completion) override;
  void on_failure(const Failure& failure) override;

  const ClientSettings& settings() const { return client_.target().settings; }
  /// Ends the fetch. Only the first outcome counts, and an empty error is a success.
  void finish(std::string error);

  std::size_t largest_body_;
  net::SystemLoop loop_;
  HttpClient client_;
  ClientConnection& connection_;
  net::Timer deadline_;
  FetchedResponse response_;
  std::optional<std::string> error_;  ///< Empty during a fetch.
};

}  // namespace hello::http
