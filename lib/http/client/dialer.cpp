#include "http/client/dialer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "http/client/proxy.hpp"
#include "http/h1/parser.hpp"

namespace hello::http {
namespace {

/// An address that stays silent this long is passed over, if there is another to try.
constexpr Duration kPatiencePerAddress = std::chrono::seconds(4);

/// TCP waits for room in a full listen queue, but a Unix socket fails at once, so we try again after a pause.
constexpr Duration kShortestQueuePause = std::chrono::milliseconds(1);
constexpr Duration kLongestQueuePause = std::chrono::milliseconds(50);

/// The CONNECT request that asks `proxy` for a tunnel to `destination` (RFC 9110, 9.3.6).
std::string tunnel_request(const Proxy& proxy, const HostAndPort& destination) {
  return fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", destination.text(),
                     proxy.authorization_line());
}

}  // namespace

/// Reads a proxy's answer to CONNECT, up to the end of its header.
class TunnelAnswer final : private Http1Parser::Handler {
 public:
  enum class State { kIncomplete, kGranted, kRefused, kMalformed };

  TunnelAnswer() : parser_(Http1Parser::Reads::kResponses, *this, kMaxResponseHeaderSize) {}

  /// Removes from `input` what it has used. Once the tunnel is granted, the rest is from the server.
  State read(std::string_view& input) {
    while (!input.empty()) {
      // Like an answer to HEAD, a grant has no body whatever its header says. A refusal's is of no use.
      const Http1Parser::Progress progress = parser_.parse(input, /*answers_head=*/true);
      if (progress == Http1Parser::Progress::kNeedMore) break;
      if (progress == Http1Parser::Progress::kFailed) return State::kMalformed;
      if (status_ >= 200) return status_ < 300 ? State::kGranted : State::kRefused;
    }
    return State::kIncomplete;
  }

  int status() const { return status_; }

 private:
  void on_status_line(int status) override { status_ = status; }
  void on_field(std::string_view, std::string_view) override {}
  void on_header_end(const Http1Parser::Framing&) override {}
  void on_body(std::string_view) override {}

  Http1Parser parser_;
  int status_ = 0;
};

Dialer::Dialer(net::Transport& transport, Target& target, std::function<void(const Failure&)> on_failure)
    : transport_(transport),
      target_(target),
      on_failure_(std::move(on_failure)),
      deadline_(transport.loop(), [this] { on_deadline(); }) {}

Dialer::~Dialer() = default;

void Dialer::start() {
  began_ = transport_.loop().now();
  addresses_tried_ = 0;
  connect_failure_ = {};
  try_next_address();
}

void Dialer::try_next_address() {
  transport_.close();
  if (addresses_tried_ == target_.endpoints.size()) return fail(connect_failure_);
  address_ =
      addresses_tried_++ == 0 ? target_.rotation.first(began_) : target_.rotation.after(address_, began_);
  step_began_ = transport_.loop().now();
  connect();
}

TimePoint Dialer::address_deadline() const {
  const bool is_last = addresses_tried_ == target_.endpoints.size();
  const Duration timeout = target_.settings.timeout;
  return step_began_ + (is_last ? timeout : std::min(timeout / 2, kPatiencePerAddress));
}

void Dialer::connect() {
  step_ = Step::kConnecting;
  deadline_.start_at(address_deadline());
  const auto& sources = target_.sources;
  transport_.connect(target_.endpoints[address_],
                     sources.empty() ? nullptr : &sources[target_.next_source++ % sources.size()],
                     target_.tls && !target_.settings.proxy ? &*target_.tls : nullptr, ticket_);
}

void Dialer::on_address_failed(Failure failure) {
  const TimePoint now = transport_.loop().now();
  target_.rotation.note_failed(address_, now, now - step_began_);
  // Of several addresses, one that this machine cannot use at all explains the least.
  const bool says_little =
      failure.error == EADDRNOTAVAIL || failure.error == ENETUNREACH || failure.error == EAFNOSUPPORT;
  if (connect_failure_.cause.empty() || !says_little) connect_failure_ = std::move(failure);
  try_next_address();
}

void Dialer::on_deadline() {
  const TimePoint now = transport_.loop().now();
  if (step_ == Step::kQueueFull && now < address_deadline()) return connect();
  const std::string waited = format_duration(now - step_began_);
  if (step_ == Step::kHttp && target_.settings.protocol)
    return fail({"connect", fmt::format("the {} handshake did not end in {}",
                                        target_.settings.protocol_name(), waited)});
  if (step_ == Step::kHttp)
    return fail_for_lack_of_http2("no SETTINGS that allow a stream came in " + waited);
  if (step_ == Step::kHandshake) return fail({"tls", "the TLS handshake did not end in " + waited});
  if (step_ == Step::kTunnel) return fail_at_proxy("did not answer CONNECT in " + waited);
  on_address_failed({"connect", "no answer in " + waited, ETIMEDOUT});
}

bool Dialer::on_connected() {
  target_.rotation.note_answered(address_);
  const ClientSettings& settings = target_.settings;
  if (!settings.tunnels()) return on_server_reached();
  step_ = Step::kTunnel;
  deadline_.start_at(step_began_ + settings.timeout);
  tunnel_answer_ = std::make_unique<TunnelAnswer>();
  transport_.output().append(tunnel_request(*settings.proxy, settings.destination()));
  return false;
}

bool Dialer::on_data(std::string_view& bytes) {
  using State = TunnelAnswer::State;
  const State state = tunnel_answer_->read(bytes);
  if (state == State::kIncomplete) return false;
  const int status = std::exchange(tunnel_answer_, nullptr)->status();
  if (state == State::kMalformed) {
    fail_at_proxy("did not answer CONNECT in HTTP");
  } else if (state == State::kRefused) {
    fail_at_proxy(fmt::format("refused CONNECT with status {}", status));
  } else if (target_.tls && !bytes.empty()) {
    fail_at_proxy("sent bytes through the tunnel before the TLS handshake");
  } else {
    if (target_.tls) transport_.start_tls(*target_.tls, ticket_);
    return on_server_reached();
  }
  return false;
}

bool Dialer::on_server_reached() {
  const TimePoint now = transport_.loop().now();
  opening_ = {.connect_time = now - std::exchange(step_began_, now),
              .address = &target_.rotation.name(address_)};
  if (target_.tls || target_.settings.http2 || target_.settings.protocol)
    deadline_.start_at(now + target_.settings.timeout);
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
  if (step_ == Step::kConnecting && end.error == EAGAIN && target_.endpoints[address_].is_unix()) {
    transport_.close();
    step_ = Step::kQueueFull;
    const Duration waited = transport_.loop().now() - step_began_;
    return deadline_.start_after(std::clamp(waited / 4, kShortestQueuePause, kLongestQueuePause));
  }
  if (step_ == Step::kConnecting) return on_address_failed({"connect", end.text(), end.error});
  if (step_ == Step::kTunnel) return fail_at_proxy("did not answer CONNECT: " + end.text());
  if (end.tls_error.ends_with("no application protocol") && target_.settings.http2)
    return fail_for_lack_of_http2("it refused h2 in the TLS handshake");
  fail({"tls", "the TLS handshake failed: " + end.text()});
}

void Dialer::on_http_ended(const Failure& ending, bool established) {
  if (established) return fail({"connect", "the server ended the connection at once: " + ending.detail});
  if (ending.cause == "tls" || target_.settings.protocol) return fail(ending);
  fail_for_lack_of_http2(ending.detail);
}

void Dialer::fail(Failure failure) {
  failure.attempt_began = began_;
  on_failure_(failure);
}

void Dialer::fail_at_proxy(std::string_view what_it_did) {
  fail({"connect", fmt::format("the proxy {} {}", target_.settings.proxy->address.text(), what_it_did)});
}

void Dialer::fail_for_lack_of_http2(std::string_view evidence) {
  fail({"connect", fmt::format("the server does not speak HTTP/2 ({})", evidence)});
}

void Dialer::keep_ticket() {
  if (auto ticket = transport_.tls()->ticket()) ticket_ = std::move(ticket);
}

}  // namespace hello::http
