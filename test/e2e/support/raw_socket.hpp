#pragma once

#include <memory>
#include <string>

#include "base/descriptor.hpp"
#include "support/process.hpp"

struct ssl_st;

namespace hello::e2e {

struct RawResponse {
  int status = 0;  ///< 0 if the connection ended first.
  std::string header;
  std::string body;
};

/// A blocking loopback connection, for saying what no proper client or server would. It shares no code with
/// the programs under test.
class RawSocket {
 public:
  /// `alpn` starts TLS, without verification.
  explicit RawSocket(int port, const std::string& alpn = "");
  explicit RawSocket(Descriptor accepted);

  int descriptor() const { return fd_.get(); }

  /// False once the peer has gone.
  bool send(std::string_view bytes);
  /// Holds back what is sent, so that it arrives together with the close.
  void cork();
  void end_output();
  void close();
  void reset();

  // Each returns less if the connection ends, and throws after 30 s of silence.
  std::string read(std::size_t size);
  std::string read_through(std::string_view delimiter);
  std::string read_to_end() { return read(SIZE_MAX); }
  /// An HTTP/1 message with a Content-Length, or with no body.
  RawResponse read_message(bool with_body = true);

  /// Whether the peer has closed or reset the connection, without reading from it.
  bool ended() const;

 private:
  bool fill();
  std::string take(std::size_t size);

  Descriptor fd_;
  std::shared_ptr<ssl_st> ssl_;
  std::string unread_;
};

/// A socket that listens on a loopback port, which it stores in `port`.
Descriptor listen_on_free_port(int& port);

/// For a server that cannot pick its own.
int free_port();

bool accepts_connections(int port);

}  // namespace hello::e2e
