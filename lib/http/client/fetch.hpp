#pragma once

#include <string>

#include "http/client/call.hpp"
#include "http/client/http_client.hpp"

namespace hello::http {

struct FetchedResponse {
  int status = 0;
  Headers headers;
  std::string body;
};

/// One request at a time on an event loop of its own, for code that can wait. It keeps its connection.
class Fetcher final : private HttpClient::Observer, private Call {
 public:
  explicit Fetcher(Target target, std::size_t largest_body = 64 * kMiB);
  ~Fetcher();

  /// Connecting and the request each have the target's timeout. Throws a StartError that names the cause.
  FetchedResponse fetch(const ClientRequest& request);

 private:
  void on_open(const HttpClient::Opening& opening) override;
  void on_open_failed(const Failure& failure) override;
  void on_progress(TimePoint now) override;
  void on_closed() override;

  void on_status(int status) override;
  void on_field(std::string_view name, std::string_view value) override;
  void on_body(std::string_view piece) override;
  void on_complete(TimePoint now) override;
  void on_failure(const Failure& failure) override;
  void on_unprocessed() override;

  void send_if_due();
  void finish(std::string error);

  Target target_;
  std::size_t largest_body_;
  net::EventLoop loop_;
  HttpClient client_;
  net::Timer deadline_;
  const ClientRequest* request_ = nullptr;  ///< Null between fetches.
  bool sent_ = false;
  int attempts_ = 0;
  FetchedResponse response_;
  std::string error_;
};

}  // namespace hello::http
