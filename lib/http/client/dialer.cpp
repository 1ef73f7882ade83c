#include "http/client/dialer.hpp"

#include <fmt/format.h>

namespace hello::http {
namespace {

/// An address that stays silent this long is passed over, if there is another to try.
constexpr Duration kPatiencePerAddress = std::chrono::seconds(4);

}  // namespace

Dialer::Dialer(net::Transport& transport, Target& target, std::function<void(const Failure&)> on_failure)
    : transport_(transport),
      target_(target),
      on_failure_(std::move(on_failure)),
      deadline_(transport.loop(), [this] { on_deadline(); }) {}

void Dialer::start() {
  began_ = transport_.loop().now();
  address_ = target_.preferred_endpoint;
  addresses_tried_ = 0;
  connect_failure_ = {};
  step_ = Step::kConnecting;
  try_next_address();
}

void Dialer::try_next_address() {
  transport_.close();
  if (addresses_tried_ == target_.endpoints.size()) return fail(connect_failure_);
  if (addresses_tried_++ > 0) address_ = (address_ + 1) % target_.endpoints.size();
  const bool is_last = addresses_tried_ == target_.endpoints.size();
  const Duration timeout = target_.settings.timeout;
  step_began_ = transport_.loop().now();
  deadline_.start_at(step_began_ + (is_last ? timeout : std::min(timeout / 2, kPatiencePerAddress)));
  const auto& sources = target_.sources;
  transport_.connect(target_.endpoints[address_],
                     sources.empty() ? nullptr : &sources[target_.next_source++ % sources.size()],
                     target_.tls ? &*target_.tls : nullptr, ticket_);
}

void Dialer::on_deadline() {
  const std::string waited = format_duration(transport_.loop().now() - step_began_);
  if (step_ == Step::kHttp)
    return fail_for_lack_of_http2("no SETTINGS that allow a stream came in " + waited);
  if (step_ == Step::kHandshake) return fail({"tls", "the TLS handshake did not end in " + waited});
  connect_failure_ = {"connect", "no answer in " + waited, ETIMEDOUT};
  try_next_address();
}

bool Dialer::on_connected() {
  const TimePoint now = transport_.loop().now();
  target_.preferred_endpoint = address_;
  opening_ = {.connect_time = now - std::exchange(step_began_, now)};
  if (target_.tls || target_.settings.http2) deadline_.start_at(now + target_.settings.timeout);
  step_ = target_.tls ? Step::kHandshake : Step::kHttp;
  return step_ == Step::kHttp;
}

bool Dialer::on_secured() {
  opening_.handshake_time = transport_.loop().now() - step_began_;
  opening_.tls = transport_.tls();
  step_ = Step::kHttp;
  if (!target_.settings.http2 || transport_.tls()->application_protocol() == "h2") return true;
  fail_for_lack_of_http2("it did not pick h2 in the TLS handshake");
  return false;
}

void Dialer::on_end(const net::TransportEnd& end) {
  if (step_ == Step::kConnecting) {
    // Of several addresses, one that this machine cannot use at all explains the least.
    const bool says_little =
        end.error == EADDRNOTAVAIL || end.error == ENETUNREACH || end.error == EAFNOSUPPORT;
    if (connect_failure_.cause.empty() || !says_little) connect_failure_ = {"connect", end.text(), end.error};
    return try_next_address();
  }
  if (end.tls_error.ends_with("no application protocol") && target_.settings.http2)
    return fail_for_lack_of_http2("it refused h2 in the TLS handshake");
  fail({"tls", "the TLS handshake failed: " + end.text()});
}

void Dialer::on_http_ended(const Failure& ending, bool established) {
  if (established) return fail({"connect", "the server ended the connection at once: " + ending.detail});
  if (ending.cause == "tls") return fail(ending);
  fail_for_lack_of_http2(ending.detail);
}

void Dialer::fail(Failure failure) {
  failure.attempt_began = began_;
  on_failure_(failure);
}

void Dialer::fail_for_lack_of_http2(std::string_view evidence) {
  fail({"connect", fmt::format("the server does not speak HTTP/2 ({})", evidence)});
}

void Dialer::keep_ticket() {
  if (auto ticket = transport_.tls()->ticket()) ticket_ = std::move(ticket);
}

}  // namespace hello::http
