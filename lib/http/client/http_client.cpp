#include "http/client/http_client.hpp"

#include <fmt/format.h>

namespace hello::http {
namespace {

/// An address that stays silent this long is passed over, if there is another to try.
constexpr Duration kPatiencePerAddress = std::chrono::seconds(4);

Failure not_http2(std::string_view evidence) {
  return {"connect", fmt::format("the server does not speak HTTP/2 ({})", evidence)};
}

}  // namespace

HttpClient::HttpClient(net::EventLoop& loop, Target& target, Observer& observer)
    : target_(target),
      observer_(observer),
      stream_(loop, *this),
      open_deadline_(loop, [this] { on_open_timeout(); }),
      report_soon_(loop, [this] { report(Clock::now()); }) {}

void HttpClient::connect() {
  endpoint_ = target_.preferred_endpoint;
  endpoints_tried_ = 0;
  connect_failure_ = {};
  try_endpoint();
}

void HttpClient::try_endpoint() {
  close();
  if (endpoints_tried_ == target_.endpoints.size())
    return observer_.on_open_failed(Failure(connect_failure_));
  if (endpoints_tried_++ > 0) endpoint_ = (endpoint_ + 1) % target_.endpoints.size();
  const bool is_last = endpoints_tried_ == target_.endpoints.size();
  const Duration timeout = target_.settings.timeout;
  step_began_ = Clock::now();
  open_deadline_.start_at(step_began_ + (is_last ? timeout : std::min(timeout / 2, kPatiencePerAddress)));
  const auto& sources = target_.sources;
  stream_.connect(target_.endpoints[endpoint_],
                  sources.empty() ? nullptr : &sources[target_.next_source++ % sources.size()],
                  target_.tls ? &*target_.tls : nullptr, ticket_);
}

void HttpClient::on_open_timeout() {
  const std::string waited = format_duration(Clock::now() - step_began_);
  if (session_) return fail_to_open(not_http2("no SETTINGS that allow a stream came in " + waited));
  if (connected_) return fail_to_open({"tls", "the TLS handshake did not end in " + waited});
  connect_failure_ = {"connect", "no answer in " + waited, ETIMEDOUT};
  try_endpoint();
}

void HttpClient::on_connected() {
  const TimePoint now = Clock::now();
  connected_ = true;
  target_.preferred_endpoint = endpoint_;
  opening_ = {.connect_time = now - std::exchange(step_began_, now)};
  if (target_.tls || target_.settings.http2) open_deadline_.start_at(now + target_.settings.timeout);
  if (!target_.tls) start_session();
}

void HttpClient::on_secured() {
  opening_.handshake_time = Clock::now() - step_began_;
  opening_.tls = stream_.tls();
  if (target_.settings.http2 && stream_.tls()->application_protocol() != "h2") {
    return fail_to_open(not_http2("it did not pick h2 in the TLS handshake"));
  }
  start_session();
}

void HttpClient::start_session() {
  const ClientSettings& settings = target_.settings;
  session_ =
      (settings.http2 ? make_http2_client_session : make_http1_client_session)(stream_, settings.keep_alive);
  if (settings.http2) session_->transmit();
  report(Clock::now());
}

std::size_t HttpClient::on_data(std::string_view bytes) {
  const TimePoint now = Clock::now();
  const std::size_t used = session_->receive(bytes, now);
  report(now);
  return used;
}

void HttpClient::on_writable() {
  if (!session_) return;
  session_->transmit();
  report(Clock::now());
}

[[gnu::noinline]] void HttpClient::on_end(const net::StreamEnd& end) {
  if (!connected_) {
    // With several addresses, one that this machine cannot use at all says the least.
    const bool says_little =
        end.error == EADDRNOTAVAIL || end.error == ENETUNREACH || end.error == EAFNOSUPPORT;
    if (connect_failure_.cause.empty() || !says_little) connect_failure_ = {"connect", end.text(), end.error};
    return try_endpoint();
  }
  if (end.tls_error.ends_with("no application protocol") && target_.settings.http2) {
    return fail_to_open(not_http2("it refused h2 in the TLS handshake"));
  }
  if (!session_) return fail_to_open({"tls", "the TLS handshake failed: " + end.text()});
  session_->on_end(end);
  report(Clock::now());
}

void HttpClient::report(TimePoint now) {
  if (const auto& ending = session_->ending()) {
    if (!session_->established())
      return fail_to_open(ending->cause == "tls" ? Failure(*ending) : not_http2(ending->detail));
    if (!open_)
      return fail_to_open({"connect", "the server ended the connection at once: " + ending->detail});
    close();
    return observer_.on_closed();
  }
  if (open_) return observer_.on_progress(now);
  if (!session_->established()) return;
  open_ = true;
  open_deadline_.cancel();
  observer_.on_open(opening_);
}

[[gnu::noinline]] void HttpClient::fail_to_open(const Failure& failure) {
  close();
  observer_.on_open_failed(failure);
}

void HttpClient::flush() {
  if (!open_) return;
  const std::size_t before = session_->in_flight();
  session_->transmit();
  if (session_->in_flight() != before || session_->ending()) report_soon_.start_soon();
}

void HttpClient::cancel(Call& call) {
  session_->cancel(call);
  session_->transmit();
  report_soon_.start_soon();
}

[[gnu::noinline]] void HttpClient::close() {
  open_deadline_.cancel();
  report_soon_.cancel();
  session_.reset();
  if (connected_) {
    const std::uint64_t delivered = bytes_delivered();
    if (open_ && stream_.tls() != nullptr) {
      if (auto ticket = stream_.tls()->ticket()) ticket_ = std::move(ticket);
      stream_.output().clear();
      stream_.end_output();
    }
    bytes_lost_ = stream_.bytes_written() - delivered;
  }
  // Left to the kernel, the rest of an abandoned upload would go on using the link.
  if (stream_.congested()) stream_.abort();
  stream_.close();
  open_ = connected_ = false;
}

}  // namespace hello::http
