#include "http/client/fetch.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"

namespace hello::http {

Fetcher::Fetcher(Target target, std::size_t largest_body)
    : target_(std::move(target)),
      largest_body_(largest_body),
      client_(loop_, target_, *this),
      deadline_(loop_, [this] {
        finish(fmt::format("no complete response from {} in {}", target_.settings.url.authority(),
                           format_duration(target_.settings.timeout)));
      }) {}

Fetcher::~Fetcher() = default;

FetchedResponse Fetcher::fetch(const ClientRequest& request) {
  // Whatever came since the last response, such as a close, is no answer to this request.
  loop_.catch_up();
  request_ = &request;
  sent_ = false;
  attempts_ = 0;
  response_ = {};
  if (!client_.is_open()) client_.connect();
  send_if_due();
  loop_.run();
  if (error_.empty()) return std::move(response_);
  client_.close();
  throw StartError(error_);
}

void Fetcher::send_if_due() {
  if (request_ == nullptr || sent_) return;
  if (client_.is_open() && !deadline_.pending()) deadline_.start_after(target_.settings.timeout);
  if (!client_.can_send()) return;
  sent_ = true;
  client_.send(*this, *request_);
  client_.flush();
}

void Fetcher::finish(std::string error) {
  if (std::exchange(request_, nullptr) == nullptr) return;
  error_ = std::move(error);
  deadline_.cancel();
  loop_.stop();
}

void Fetcher::on_open(const HttpClient::Opening&) {
  send_if_due();
}

void Fetcher::on_open_failed(const Failure& failure) {
  finish(target_.explain(failure.cause, failure.detail, failure.error));
}

void Fetcher::on_progress(TimePoint) {
  send_if_due();
}

void Fetcher::on_closed() {
  if (request_ != nullptr) client_.connect();
}

void Fetcher::on_status(int status) {
  response_.status = status;
}

void Fetcher::on_field(std::string_view name, std::string_view value) {
  response_.headers.add(name, value);
}

void Fetcher::on_body(std::string_view piece) {
  if (response_.body.size() + piece.size() > largest_body_) {
    return finish(fmt::format("the response from {} is over the limit of {}",
                              target_.settings.url.authority(), format_size(largest_body_)));
  }
  response_.body += piece;
}

void Fetcher::on_complete(TimePoint) {
  finish("");
}

void Fetcher::on_failure(const Failure& failure) {
  finish(failure.cause == "tls" ? target_.explain(failure.cause, failure.detail, failure.error)
                                : fmt::format("no complete response from {}: {}",
                                              target_.settings.url.authority(), failure.detail));
}

void Fetcher::on_unprocessed() {
  sent_ = false;
  if (++attempts_ == 3) on_failure({"closed", "the server keeps turning the request away"});
}

}  // namespace hello::http
