#include "http/client/client_codec.hpp"

#include <fmt/format.h>

namespace hello::http {

Failure ClientCodec::describe(const net::TransportEnd& end, const ResponseProgress& response) {
  using Kind = net::TransportEnd::Kind;
  if (end.kind == Kind::kTlsError) return {"tls", end.tls_error};
  if (end.kind == Kind::kSocketError) return {"reset", end.text(), end.error};
  if (response.status == 0) return {"closed", "the server closed the connection without an answer"};
  const std::string declared =
      response.declared_size == 0 ? "" : " of " + format_size(response.declared_size);
  return {"truncated", fmt::format("the connection closed after {}{} of the body",
                                   format_size(response.received_size), declared)};
}

std::uint64_t ClientCodec::delivered_before(const net::TransportEnd& end) const {
  // A close acknowledges all that reached the server before it, so a request with no byte acknowledged came
  // too late to be read. A reset proves nothing of the kind.
  return end.is_failure() || in_flight_ == 0 ? UINT64_MAX : transport_.bytes_delivered();
}

}  // namespace hello::http
