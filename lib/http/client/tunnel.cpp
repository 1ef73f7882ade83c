#include "http/client/tunnel.hpp"

#include <fmt/format.h>

#include "http/client/call.hpp"

namespace hello::http {

std::string tunnel_request(const Proxy& proxy, const HostAndPort& destination) {
  return fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", destination.text(),
                     proxy.authorization_line());
}

TunnelAnswer::TunnelAnswer() : parser_(Http1Parser::Reads::kResponses, *this, kMaxResponseHeaderSize) {}

TunnelAnswer::State TunnelAnswer::read(std::string_view& input) {
  while (!input.empty()) {
    // Like an answer to HEAD, a grant has no body whatever its header says. A refusal's is of no use.
    const Http1Parser::Progress progress = parser_.parse(input, /*answers_head=*/true);
    if (progress == Http1Parser::Progress::kNeedMore) break;
    if (progress == Http1Parser::Progress::kFailed) return State::kMalformed;
    if (status_ >= 200) return status_ < 300 ? State::kGranted : State::kRefused;
  }
  return State::kIncomplete;
}

}  // namespace hello::http
