#include "http/client/client_codec.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"
#include "http/h2/session.hpp"

namespace hello::http {
namespace {

using namespace std::string_view_literals;

/// A HEADERS and a DATA frame with next to nothing in them.
constexpr std::size_t kShortestResponse = 24;

/// HTTP/2 forbids these fields.
bool steers_http1_connection(std::string_view name, std::string_view value) {
  return iequals(name, "connection") || iequals(name, "keep-alive") || iequals(name, "proxy-connection") ||
         iequals(name, "upgrade") || (iequals(name, "te") && value != "trailers");
}

void prefetch(const void* object, std::uintptr_t cache_lines) {
  constexpr std::uintptr_t kCacheLine = 64;
  if (object == nullptr) return;
  for (std::uintptr_t line = 0; line < cache_lines; ++line)
    __builtin_prefetch(static_cast<const char*>(object) + line * kCacheLine);
}

/// Gives each call a stream.
class Http2ClientCodec final : public ClientCodec, private Http2Session {
 public:
  Http2ClientCodec(net::Transport& transport, Owner& owner, bool keep_alive)
      : ClientCodec(transport, owner),
        Http2Session(Side::kClient, transport, {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0}}),
        requests_left_(keep_alive ? UINT64_MAX : 1) {
    transport.expect_bytes(UINT64_MAX);
  }

  bool established() const override { return established_; }

  bool is_reusable() const override {
    if (established_ && stream_limit_ == 0) return false;
    return requests_left_ > 0 && !ending_ && nghttp2_session_check_request_allowed(session()) != 0;
  }

  bool can_send() const override { return in_flight_ < stream_limit_ && is_reusable(); }

  void send(Call& call) override {
    const ClientRequest& request = call.request();
    requests_left_ = request.closes_connection ? 0 : requests_left_ - 1;
    ++in_flight_;
    Stream& stream = streams_.add();
    stream.call = &call;
    stream.upload = {request.body, request.body.size(), request.stream};
    stream.wire_start = transport_.bytes_written();

    nghttp2_nv* const fields = field_space(6 + request.headers.size());
    nghttp2_nv* out = fields;
    *out++ = lasting_field(":method", request.method);
    *out++ = lasting_field(":scheme", transport_.tls() != nullptr ? "https"sv : "http"sv);
    nghttp2_nv& authority = *out++ = lasting_field(":authority", "");
    *out++ = lasting_field(":path", request.target);
    for (const auto [name, value] : request.headers) {
      if (name == "Host" || iequals(name, "host")) {
        if (authority.valuelen == 0) authority = lasting_field(":authority", value);
      } else if (!steers_http1_connection(name, value)) {
        *out++ = field(name, value);
      }
    }
    if (call.traceparent != nullptr) {
      // No two are alike, so they would only push other fields out of the table.
      *out++ =
          field("traceparent", *call.traceparent, NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_INDEX);
    }
    char length[24];
    if (request.declares_length()) {
      *out++ = known_field("content-length",
                           {length, std::to_chars(length, std::end(length), request.body.size()).ptr});
    }
    const nghttp2_data_provider body = provider_for(stream.upload);
    stream.id = nghttp2_submit_request(session(), nullptr, fields, out - fields,
                                       stream.upload.done() ? nullptr : &body, &stream);
    if (stream.id < 0) return end_with({"closed", nghttp2_strerror(stream.id)});
    if (request.stream != nullptr) request.stream->start();
  }

  void resume(Call& call) override { nghttp2_session_resume_data(session(), stream_of(call).id); }
  void probe() override {
    if (!std::exchange(awaits_ping_, true)) nghttp2_submit_ping(session(), NGHTTP2_FLAG_NONE, nullptr);
  }
  void cancel(Call& call) override { abandon(stream_of(call)); }

  std::size_t receive(std::string_view bytes, TimePoint now) override {
    now_ = now;
    prefetch_streams(bytes.size() / kShortestResponse);
    if (!established_ && bytes.starts_with("HTTP/1.")) {
      end_with({"malformed", "it answered in HTTP/1"});
    } else if (const int error = read_frames(bytes)) {
      end_with({"malformed", fmt::format("invalid HTTP/2: {}", nghttp2_strerror(error))});
    }
    now_.reset();
    transmit();
    return bytes.size();
  }

  void transmit() override {
    if (ending_) return;
    write_frames();
    if (finished() || (in_flight_ == 0 && !is_reusable()))
      end_with(goaway_.value_or(Failure{"closed", "GOAWAY"}));
  }

  void review_uploads(TimePoint now, Duration patience) override {
    // While the transport is congested, a stream moves when the connection does.
    const std::uint64_t delivered = transport_.congested() ? transport_.bytes_delivered() : 0;
    for (auto next = streams_.begin(); next != streams_.end();) {
      Stream& stream = *next++;
      if (stream.stage != Stage::kAnswered ||
          !stream.upload_watch.has_stalled(stream.upload.sent + delivered, now, patience)) {
        continue;
      }
      const Completion completion{stream.upload_watch.moved_at, body_delivered(stream)};
      abandon(stream).on_complete(completion);
      // A server that has stopped reading the socket would not read the next request either.
      if (transport_.congested()) requests_left_ = 0;
    }
    transmit();
  }

  void on_end(const net::TransportEnd& end) override {
    if (goaway_) return end_with(*goaway_);
    const std::uint64_t delivered = delivered_before(end);
    for (auto next = streams_.begin(); next != streams_.end();) {
      Stream& stream = *next++;
      if (stream.response.status != 0 && stream.stage < Stage::kAnswered)
        release(stream).on_failure(describe(end, stream.response));
    }
    end_with(describe(end, {}), delivered);
  }

 private:
  enum class Stage : std::uint8_t {
    kQueued,
    kWritten,
    kRejected,   ///< nghttp2 reset the stream, because the response broke the rules.
    kOverLimit,  ///< We reset the stream, because its header or trailers were too long for us.
    kAnswered,   ///< The response is complete, but the upload is not.
    kComplete,
  };

  struct Stream : boost::intrusive::list_base_hook<> {
    Call* call = nullptr;
    OutgoingBody upload;
    UploadWatch upload_watch;
    ResponseProgress response;
    std::uint64_t wire_start = 0;  ///< No byte of it lies before this position on the wire.
    std::int32_t id = 0;
    Stage stage = Stage::kQueued;
  };

  Stream& stream_of(Call& call) { return *std::ranges::find(streams_, &call, &Stream::call); }
  TimePoint now() const { return now_ ? *now_ : transport_.loop().now(); }

  /// With many connections, a stream's state has left the cache by the time its response comes. Asking for
  /// that of the oldest streams at once makes the waits for memory overlap.
  void prefetch_streams(std::size_t most) const {
    std::uint32_t next_id = nghttp2_session_get_next_stream_id(session());
    for (const Stream& stream : streams_) {
      if (most-- == 0) return;
      prefetch(nghttp2_session_find_stream(session(), stream.id), 4);
      prefetch(stream.call, 6);
      // Finds nothing, but loads the slot of nghttp2's table that the next request will take.
      nghttp2_session_find_stream(session(), static_cast<std::int32_t>(std::exchange(next_id, next_id + 2)));
    }
  }

  /// Takes a stream off the list, and returns its call for the last callback.
  Call& release(Stream& stream) {
    if (receiving_ == &stream) receiving_ = nullptr;
    if (stream.stage == Stage::kAnswered) --early_answers_;
    --in_flight_;
    streams_.remove(stream);
    return *stream.call;
  }

  Call& abandon(Stream& stream) {
    nghttp2_session_set_stream_user_data(session(), stream.id, nullptr);
    reset_stream(stream.id, NGHTTP2_CANCEL);
    return release(stream);
  }

  /// For an upload that will not go on. Whatever the server has not acknowledged may be this stream's.
  std::uint64_t body_delivered(const Stream& stream) const {
    return stream.upload.sent -
           std::min(stream.upload.sent, transport_.bytes_queued() - transport_.bytes_delivered());
  }

  /// Ends every call that is left. Those that began after `delivered` on the wire never reached the server.
  void end_with(const Failure& failure, std::uint64_t delivered = UINT64_MAX) {
    if (!ending_) ending_ = failure;
    while (!streams_.empty()) {
      Stream& stream = *streams_.begin();
      Call& call = release(stream);
      if (stream.stage >= Stage::kAnswered) {
        call.on_complete({now(), body_delivered(stream)});
      } else if (stream.response.status != 0) {
        call.on_failure(failure);
      } else if (stream.stage == Stage::kQueued || delivered <= stream.wire_start) {
        owner_.on_unprocessed(call);
      } else {
        owner_.on_unanswered(call, failure);
      }
    }
  }

  static Failure describe_reset(const Stream& stream, std::uint32_t code) {
    const ResponseProgress& response = stream.response;
    const bool rejected = stream.stage == Stage::kRejected;
    if (stream.stage == Stage::kOverLimit) {
      return {"malformed", fmt::format("the response's header is over this client's limit of {}",
                                       format_size(kMaxResponseHeaderSize))};
    }
    if (response.received_size < response.declared_size && (rejected || code == NGHTTP2_NO_ERROR)) {
      return {"truncated",
              fmt::format("the stream ended after {} of {} of the body", format_size(response.received_size),
                          format_size(response.declared_size))};
    }
    if (rejected) return {"malformed", "the response breaks HTTP/2's rules"};
    // INTERNAL_ERROR says no more than a TCP reset does.
    const std::string_view name = nghttp2_http2_strerror(code);
    return {code == NGHTTP2_INTERNAL_ERROR ? "reset" : "reset_" + to_lower(name),
            fmt::format("RST_STREAM with {}", name)};
  }

  void on_fields_begin(const nghttp2_frame& frame) override {
    header_size_ = 0;
    receiving_ = find_stream<Stream>(frame.hd.stream_id);
    in_trailers_ = receiving_ != nullptr && receiving_->response.status != 0;
  }

  bool on_field(const nghttp2_frame&, std::string_view name, std::string_view value) override {
    header_size_ += name.size() + value.size() + 4;  // As HTTP/1.1 writes it, so that both have one limit.
    if (header_size_ > kMaxResponseHeaderSize) {
      if (receiving_ != nullptr) receiving_->stage = Stage::kOverLimit;
      return false;
    }
    if (receiving_ == nullptr) return true;
    ResponseProgress& response = receiving_->response;
    if (in_trailers_) {
      receiving_->call->on_trailer(name, value);
    } else if (name != ":status") {
      if (name == "content-length") response.declared_size = to_unsigned(value).value_or(0);
      receiving_->call->on_field(name, value);
    } else if (value.starts_with('1')) {
      receiving_ = nullptr;  // An interim response.
    } else {
      ++responses_;
      response.status = static_cast<int>(to_unsigned(value).value_or(0));
      receiving_->call->on_status(response.status, now());
    }
    return true;
  }

  void on_data(std::int32_t id, std::string_view piece) override {
    if (auto* stream = find_stream<Stream>(id)) {
      stream->response.received_size += piece.size();
      stream->call->on_body(piece);
    }
  }

  void on_frame_received(const nghttp2_frame& frame) override {
    if (frame.hd.type == NGHTTP2_HEADERS && !ends_stream(frame) && receiving_ != nullptr)
      receiving_->call->on_head_end();
    if (frame.hd.type == NGHTTP2_SETTINGS) {
      stream_limit_ = nghttp2_session_get_remote_settings(session(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
      established_ = established_ || stream_limit_ > 0;
    } else if (frame.hd.type == NGHTTP2_GOAWAY && frame.goaway.error_code != NGHTTP2_NO_ERROR) {
      const std::string_view name = nghttp2_http2_strerror(frame.goaway.error_code);
      goaway_ = {"reset_" + to_lower(name), fmt::format("GOAWAY with {}", name)};
    } else if (frame.hd.type == NGHTTP2_PING && (frame.hd.flags & NGHTTP2_FLAG_ACK) != 0) {
      awaits_ping_ = false;
      for (const Stream& each : streams_) each.call->on_alive();
    } else if (auto* stream = ends_stream(frame) ? find_stream<Stream>(frame.hd.stream_id) : nullptr) {
      end_response(*stream);
    }
  }

  void end_response(Stream& stream) {
    stream.stage = Stage::kComplete;
    if (stream.upload.done()) return;
    // The rest of a refused upload would be wasted. A server that accepts early usually reads on.
    if (stream.response.status >= 300) return abandon(stream).on_complete({now(), stream.upload.sent});
    stream.stage = Stage::kAnswered;
    stream.upload_watch = {stream.upload.sent, now()};
    ++early_answers_;
  }

  void on_frame_sent(const nghttp2_frame& frame) override {
    if (frame.hd.type == NGHTTP2_GOAWAY && !goaway_) {
      const std::uint32_t code = frame.goaway.error_code;
      // nghttp2 reports a field that is too long for it as it reports a damaged one.
      goaway_ = {"malformed",
                 code == NGHTTP2_COMPRESSION_ERROR
                     ? "a header field is over this client's limit of 64 KiB, or is not valid HPACK"
                     : fmt::format("invalid HTTP/2: {}", nghttp2_http2_strerror(code))};
    }
    if (frame.hd.type != NGHTTP2_HEADERS && frame.hd.type != NGHTTP2_RST_STREAM) return;
    auto* stream = find_stream<Stream>(frame.hd.stream_id);
    if (stream == nullptr || stream->stage > Stage::kWritten) return;
    if (frame.hd.type == NGHTTP2_RST_STREAM) {
      stream->stage = Stage::kRejected;
    } else if (std::exchange(stream->stage, Stage::kWritten) == Stage::kQueued) {
      count_write(*stream->call);
    }
  }

  void on_stream_close(std::int32_t id, std::uint32_t code) override {
    auto* stream = find_stream<Stream>(id);
    if (stream == nullptr) return;
    Call& call = release(*stream);
    if (stream->stage >= Stage::kAnswered) return call.on_complete({now(), stream->upload.sent});
    if (code == NGHTTP2_REFUSED_STREAM && stream->response.status == 0) return owner_.on_unprocessed(call);
    call.on_failure(describe_reset(*stream, code));
  }

  StreamList<Stream> streams_;
  bool awaits_ping_ = false;
  std::uint64_t requests_left_;  ///< That this connection may still begin.
  std::uint32_t stream_limit_ = 0;
  bool established_ = false;  ///< The server has sent settings that allow a stream.
  bool in_trailers_ = false;
  Stream* receiving_ = nullptr;  ///< The stream whose fields are being read.
  std::size_t header_size_ = 0;
  std::optional<TimePoint> now_;   ///< When the bytes that are being read came.
  std::optional<Failure> goaway_;  ///< A GOAWAY with an error, from either side.
};

}  // namespace

std::unique_ptr<ClientCodec> make_http2_client_codec(net::Transport& transport, ClientCodec::Owner& owner,
                                                     bool keep_alive) {
  return std::make_unique<Http2ClientCodec>(transport, owner, keep_alive);
}

}  // namespace hello::http
