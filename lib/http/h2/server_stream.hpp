#pragma once

#include <nghttp2/nghttp2.h>

#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <optional>

#include "http/body_stream.hpp"
#include "http/server/deadline.hpp"
#include "http/server/server_exchange.hpp"

namespace hello::http {

/// The server's state for one open HTTP/2 stream.
struct Http2ServerStream : boost::intrusive::list_base_hook<> {
  /// Its response is ready, and waits for its lag to pass.
  bool is_lagging() const { return exchange->answered() && !exchange->due(); }

  bool has_unsent() const { return body.stream != nullptr ? !body.stream->pending().empty() : !body.done(); }

  /// What this stream waits for from the peer, apart from what holds up the whole connection.
  Activity activity(nghttp2_session* session) const {
    using enum Activity::Phase;
    if (!exchange->header_ended() || is_lagging()) return {kWorking};
    if (has_unsent()) {
      const bool has_window = nghttp2_session_get_stream_remote_window_size(session, id) > 0;
      return {has_window ? kWorking : kWrite, 0, body.sent};
    }
    if (!exchange->request_ended()) return {kBody, 0, exchange->body_received()};
    return {exchange->stalled() ? kIdle : kWorking};
  }

  ServerExchange* exchange = nullptr;
  OutgoingBody body;
  std::optional<Deadline> deadline;  ///< Made at the first check, which most streams do not live to see.
  std::uint64_t requests_at_first_check = 0;
  std::int32_t id = 0;
  bool head_sent = false;
  bool has_timed_out = false;
  bool is_grpc = false;
};

}  // namespace hello::http
