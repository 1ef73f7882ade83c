#include "http/client/client_session.hpp"

#include <fmt/format.h>

namespace hello::http {
namespace {

Failure describe(const net::StreamEnd& end, const Call::Transfer* transfer) {
  using Kind = net::StreamEnd::Kind;
  if (end.kind == Kind::kTlsError) return {"tls", end.tls_error};
  if (end.kind == Kind::kSocketError) return {"reset", end.text(), end.error};
  if (transfer == nullptr || transfer->status == 0)
    return {"closed", "the server closed the connection without an answer"};
  const std::string declared =
      transfer->declared_size == 0 ? "" : " of " + format_size(transfer->declared_size);
  return {"truncated",
          fmt::format("the connection closed after {}{} of the body{}", format_size(transfer->received_size),
                      declared, end.kind == Kind::kClosedWithoutNotify ? ", without TLS close_notify" : "")};
}

}  // namespace

void ClientSession::send(Call& call, const ClientRequest& request) {
  call.transfer = {.request = &request,
                   .upload = {request.body, request.body.size()},
                   .written_before = stream_.bytes_written()};
  calls_.push_back(call);
  begin(call);
}

Call& ClientSession::settle(Call& call) {
  calls_.erase(calls_.iterator_to(call));
  return call;
}

void ClientSession::complete(Call& call, TimePoint now) {
  settle(call).on_complete(now);
}

void ClientSession::end_with(const Failure& failure) {
  if (!ending_) ending_ = failure;
  while (!calls_.empty()) {
    Call& call = settle(calls_.front());
    if (call.transfer.header_sent) {
      call.on_failure(failure);
    } else {
      call.on_unprocessed();
    }
  }
}

void ClientSession::on_end(const net::StreamEnd& end) {
  // A close acknowledges all that came before it, so a request with no byte acknowledged came after. A reset
  // proves nothing of the kind.
  const std::uint64_t delivered = end.is_failure() || calls_.empty() ? UINT64_MAX : stream_.bytes_delivered();
  while (!calls_.empty()) {
    Call& call = settle(calls_.front());
    if (call.transfer.status == 0 &&
        (!call.transfer.header_sent || delivered <= call.transfer.written_before)) {
      call.on_unprocessed();
    } else {
      call.on_failure(describe(end, &call.transfer));
    }
  }
  end_with(describe(end, nullptr));
}

}  // namespace hello::http
