#include "http/client/fetch.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"

namespace hello::http {

Fetcher::Fetcher(Target target, std::size_t largest_body)
    : largest_body_(largest_body),
      client_(loop_, std::move(target), HttpClient::Reopen::kOnDemand, *this),
      connection_(client_.add_connection(*this)),
      deadline_(loop_, [this] {
        finish(fmt::format("no complete response from {} in {}", settings().url.authority(),
                           format_duration(settings().timeout)));
      }) {}

FetchedResponse Fetcher::fetch(const ClientRequest& request) {
  // Whatever came since the last response, such as a close, is no answer to this request.
  loop_.run_ready();
  error_.reset();
  response_ = {};
  if (client_.open_connections() > 0) deadline_.start_after(settings().timeout);
  connection_.send(*this, request);
  connection_.flush();
  loop_.run();
  if (error_->empty()) return std::move(response_);
  connection_.disconnect();
  throw StartError(*error_);
}

void Fetcher::finish(std::string error) {
  if (error_) return;
  error_ = std::move(error);
  deadline_.cancel();
  loop_.stop();
}

void Fetcher::on_opened(const Opening&, bool) {
  if (!error_ && !deadline_.pending()) deadline_.start_after(settings().timeout);
}

void Fetcher::on_open_failed(const Failure& failure, bool) {
  finish(client_.target().explain(failure.cause, failure.detail, failure.error));
}

void Fetcher::on_status(int status, TimePoint) {
  response_.status = status;
  if (status != 407 || !client_.target().forwarding) return;
  const std::string proxy = settings().proxy->address.text();
  finish(client_.target().explain("connect",
                                  fmt::format("the proxy {} refused the request with status 407", proxy), 0));
}

void Fetcher::on_field(std::string_view name, std::string_view value) {
  response_.headers.add(name, value);
}

void Fetcher::on_body(std::string_view piece) {
  if (response_.body.size() + piece.size() > largest_body_) {
    return finish(fmt::format("the response from {} is over the limit of {}", settings().url.authority(),
                              format_size(largest_body_)));
  }
  response_.body += piece;
}

void Fetcher::on_trailer(std::string_view name, std::string_view value) {
  response_.trailers.add(name, value);
}

void Fetcher::on_complete(const Completion&) {
  finish("");
}

void Fetcher::on_failure(const Failure& failure) {
  finish(failure.cause == "tls"
             ? client_.target().explain(failure.cause, failure.detail, failure.error)
             : fmt::format("no complete response from {}: {}", settings().url.authority(), failure.detail));
}

}  // namespace hello::http
