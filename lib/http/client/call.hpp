#pragma once

#include <boost/intrusive/list_hook.hpp>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "http/body.hpp"
#include "http/headers.hpp"

namespace hello::http {

struct ClientRequest {
  std::string method = "GET";
  std::string target = "/";
  Headers headers;  ///< With Host. Content-Length and Connection are added.
  Body body;

  bool declares_length() const {
    return !body.empty() || method == "POST" || method == "PUT" || method == "PATCH";
  }
};

/// Why a request got no complete response, or a connection could not be made.
struct Failure {
  /// `connect`, `tls`, `timeout`, `closed`, `truncated`, `malformed`, `reset`, or `reset_` and an HTTP/2
  /// error's name.
  std::string cause;
  std::string detail;  ///< Already `printable`.
  int error = 0;       ///< errno, if there was one.
};

/// One request on its way, and the receiver of its response. Each `send` ends in exactly one of
/// `on_complete`, `on_failure` and `on_unprocessed`, unless it is cancelled. None of the callbacks may call
/// the client.
class Call : public boost::intrusive::list_base_hook<> {
 public:
  /// Of the final response; interim ones are passed over.
  virtual void on_status(int status) = 0;
  virtual void on_field(std::string_view name, std::string_view value) = 0;
  virtual void on_body(std::string_view piece) = 0;

  /// `now` is when the last bytes were read.
  virtual void on_complete(TimePoint now) = 0;
  virtual void on_failure(const Failure& failure) = 0;
  /// The server provably did not act on the request, so it may be sent again: HTTP/2 said so, or the server
  /// had closed the connection before the first byte reached it.
  virtual void on_unprocessed() = 0;

  /// The codec's own notes.
  struct Transfer {
    const ClientRequest* request = nullptr;
    Upload upload;
    std::uint64_t written_before = 0;  ///< On the wire, at least, before its first byte.
    std::uint64_t declared_size = 0;
    std::uint64_t received_size = 0;
    std::int32_t stream_id = 0;
    int status = 0;
    bool header_sent = false;
    bool response_ended = false;
    bool refused_by_us = false;
  } transfer;

 protected:
  ~Call() = default;
};

inline constexpr std::uint32_t kMaxResponseHeaderSize = 256 * 1024;

}  // namespace hello::http
