#pragma once

#include <nghttp2/nghttp2.h>

#include <string_view>
#include <vector>

#include "http/body.hpp"
#include "net/stream.hpp"

namespace hello::http {

/// An nghttp2 session joined to a stream: what the server's and the client's HTTP/2 have in common.
class Http2Link {
 public:
  Http2Link(const Http2Link&) = delete;
  Http2Link& operator=(const Http2Link&) = delete;

 protected:
  enum class Side { kServer, kClient };

  Http2Link(Side side, net::Stream& stream, std::vector<nghttp2_settings_entry> settings);
  virtual ~Http2Link();

  virtual void on_header_begin(const nghttp2_frame& /*frame*/) {}
  /// Returning false resets the stream.
  virtual bool on_field(const nghttp2_frame& frame, std::string_view name, std::string_view value) = 0;
  virtual void on_body(std::int32_t id, std::string_view piece) = 0;
  virtual void on_frame_received(const nghttp2_frame& frame) = 0;
  virtual void on_frame_sent(const nghttp2_frame& frame) = 0;
  virtual void on_stream_close(std::int32_t id, std::uint32_t error_code) = 0;

  nghttp2_session* session() const { return session_; }

  template <typename State>
  State* state_of(std::int32_t id) const {
    return static_cast<State*>(nghttp2_session_get_stream_user_data(session_, id));
  }

  /// Returns 0, or nghttp2's code for an error that ends the connection.
  int receive(std::string_view bytes);

  /// Writes and flushes frames until there are none or the stream is congested. Not from inside a callback.
  void transmit();

  /// Whether both sides are done with the session.
  bool finished() const;

  void reset_stream(std::int32_t id, std::uint32_t error_code);

  /// `upload` must outlive the stream.
  static nghttp2_data_provider provider_for(Upload& upload);
  static nghttp2_nv field(std::string_view name, std::string_view value);
  /// For a lower-case name, and text that lives for good.
  static nghttp2_nv static_field(std::string_view name, std::string_view value);
  static bool ends_stream(const nghttp2_frame& frame);

 private:
  static nghttp2_session_callbacks* callbacks();

  net::Stream& stream_;
  nghttp2_session* session_ = nullptr;
  bool broken_ = false;
};

}  // namespace hello::http
