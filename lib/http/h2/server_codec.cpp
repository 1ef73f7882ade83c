#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include "base/text.hpp"
#include "http/h2/closed_streams.hpp"
#include "http/h2/grpc_outcome.hpp"
#include "http/h2/server_stream.hpp"
#include "http/h2/session.hpp"
#include "http/server/server_loop.hpp"

namespace hello::http {
namespace {

/// nghttp2 ends the whole connection when a client exceeds the limit on streams that it enforces. So it is
/// given this higher one, which only a flood reaches, and the codec refuses the streams in between.
constexpr std::uint32_t kStreamFlood = kMaxConcurrentStreams + 1024;

// A header's size is counted as HTTP/1.1 would write it, so that the limit is the same for both.
constexpr std::size_t kFieldPunctuation = std::string_view(": \r\n").size();
constexpr std::size_t kHeaderPunctuation = std::string_view("  HTTP/1.1\r\n\r\n").size();

/// HTTP/2's own count adds 32 bytes for each field. By that count, no header within our limits is larger.
constexpr std::uint32_t kAnnouncedHeaderSize = kMaxRequestHeaderSize + 32 * (kMaxRequestFields + 4);

constexpr std::string_view kSlowBody = "the body arrived too slowly for --idle_timeout";

using Phase = Activity::Phase;
using Delivery = Response::Delivery;

/// A gRPC client shows neither the status nor the body of an HTTP error, so it gets both in gRPC's own
/// fields.
void restate_error_for_grpc(Response& response) {
  grpc::add_status(response.headers, grpc::code_of_refusal(response.status), response.storage);
  response.status = 200;
  response.content_type = grpc::kContentType;
  response.body = {};
}

/// Gives each stream an exchange, and answers each when it is due.
class Http2ServerCodec final : public ServerCodec, private Http2Session {
 public:
  explicit Http2ServerCodec(ServerConnection& connection)
      : Http2Session(Side::kServer, connection.transport(),
                     {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kStreamFlood},
                      {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, kAnnouncedHeaderSize}}),
        connection_(connection),
        transport_(connection.transport()) {
    announce_instead(NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxConcurrentStreams);
  }

  ~Http2ServerCodec() override {
    for (const Stream& stream : streams_) stream.exchange->detach();
  }

  std::size_t receive(std::string_view bytes) override {
    const auto violation = closed_streams_.scan(bytes);
    read_frames(violation ? bytes.substr(0, violation->offset) : bytes);
    if (violation) nghttp2_session_terminate_session(session(), violation->error_code);
    return bytes.size();
  }

  void on_input_end() override { nghttp2_session_terminate_session(session(), NGHTTP2_NO_ERROR); }

  void on_response_ready(ServerExchange& exchange) override {
    Stream& stream = *static_cast<Stream*>(exchange.codec_state());
    const Delivery delivery = exchange.response().delivery;
    if (delivery == Delivery::kStall) return;
    if (delivery == Delivery::kReset) return reset_stream(stream.id, NGHTTP2_INTERNAL_ERROR);
    if (delivery == Delivery::kRawBytes)
      return reset_stream(stream.id,
                          exchange.response().body.empty() ? NGHTTP2_NO_ERROR : NGHTTP2_PROTOCOL_ERROR);
    if (!std::exchange(stream.head_sent, true)) return submit_response(stream);
    nghttp2_session_resume_data(session(), stream.id);
  }

  void transmit() override {
    write_frames();
    if (finished()) return connection_.finish(/*linger=*/true);
    is_reading_paused_ = transport_.congested() && is_backed_up();
    if (is_reading_paused_) {
      transport_.pause_reading();
    } else {
      transport_.resume_reading();
    }
  }

  /// For the connection as a whole: what its oldest waiting stream waits for, and the progress of all.
  Activity activity() const override {
    bool working = false;
    for (const Stream& stream : streams_) {
      const ServerExchange& exchange = *stream.exchange;
      const auto id = static_cast<std::uint64_t>(stream.id);
      if (!exchange.header_ended()) return {Phase::kHeader, id};
      if (stream.has_unsent()) return {Phase::kWrite, id, body_bytes_sent_};
      if (!exchange.request_ended() && !stream.is_lagging()) return {Phase::kBody, id, body_bytes_received_};
      working = working || !exchange.stalled();
    }
    return {working ? Phase::kWorking : requests_ == 0 ? Phase::kHeader : Phase::kIdle, requests_};
  }

  void check_stream_deadlines(TimePoint now) override {
    const ServerSettings& settings = connection_.loop().settings();
    std::vector<std::int32_t> expired;
    for (Stream& stream : streams_) {
      if (!stream.deadline) {
        stream.deadline.emplace(settings.header_timeout, settings.idle_timeout);
        stream.requests_at_first_check = requests_;
      }
      // If nothing else has happened on the connection, the connection's deadline ends both.
      const bool is_alone = open_streams_ == 1 && stream.requests_at_first_check == requests_;
      const Activity waiting =
          is_reading_paused_ ? Activity{Activity::Phase::kWorking} : stream.activity(session());
      if (stream.deadline->expired(waiting, now) && !is_alone) expired.push_back(stream.id);
    }
    for (const std::int32_t id : expired) time_out(id);
    if (!expired.empty()) transmit();
  }

  void on_timeout() override {
    for (const Stream& stream : streams_) {
      if (stream.exchange->header_ended() && !stream.exchange->request_ended())
        stream.exchange->reject(408, kSlowBody);
    }
    write_frames();
    nghttp2_session_terminate_session(session(), NGHTTP2_NO_ERROR);
    write_frames();
  }

  void announce_shutdown() override { nghttp2_submit_shutdown_notice(session()); }

  void finish_shutdown() override {
    if (!std::exchange(goaway_sent_, true)) {
      nghttp2_submit_goaway(session(), NGHTTP2_FLAG_NONE, nghttp2_session_get_last_proc_stream_id(session()),
                            NGHTTP2_NO_ERROR, nullptr, 0);
    }
    for (const Stream& stream : streams_) {
      if (stream.exchange->stalled()) reset_stream(stream.id, NGHTTP2_CANCEL);
    }
  }

 private:
  using Stream = Http2ServerStream;

  /// What the header that is being read says about its body.
  struct Announcement {
    std::optional<std::uint64_t> size;
    bool wants_continue = false;
  };

  static bool is_request(const nghttp2_frame& frame) {
    return frame.hd.type == NGHTTP2_HEADERS && frame.headers.cat == NGHTTP2_HCAT_REQUEST;
  }

  /// Whether reading on would only add to what the peer is not taking: any frame can call for one in answer,
  /// and a route may answer a body piece by piece. A long download alone must not keep other streams from
  /// being read.
  bool is_backed_up() const {
    const auto answers_its_body = [](const Stream& stream) {
      return stream.exchange->is_backed_up() && !stream.exchange->request_ended();
    };
    return nghttp2_session_get_outbound_queue_size(session()) > kMaxConcurrentStreams ||
           std::any_of(streams_.begin(), streams_.end(), answers_its_body);
  }

  /// Ends one stream, with a 408 if it has no answer yet.
  void time_out(std::int32_t id) {
    auto* stream = find_stream<Stream>(id);
    if (stream == nullptr) return;
    if (!std::exchange(stream->has_timed_out, true) && !stream->exchange->stalled())
      connection_.loop().count_timeout();
    if (!stream->exchange->answered()) {
      stream->exchange->reject(408, kSlowBody);
      write_frames();
      // A reset would overtake a 408 that waits behind other output. It follows at the stream's next
      // deadline.
      if (transport_.congested()) return;
    }
    const bool is_answered = nghttp2_session_get_stream_local_close(session(), id) == 1;
    if (find_stream<Stream>(id) != nullptr) reset_stream(id, is_answered ? NGHTTP2_NO_ERROR : NGHTTP2_CANCEL);
  }

  void submit_response(Stream& stream) {
    Response& response = stream.exchange->response();
    stream.body = stream.exchange->begin_response();
    if (response.is_error && stream.is_grpc && !stream.exchange->is_streamed()) {
      restate_error_for_grpc(response);
      stream.body = {};
    }
    const bool has_trailers = stream.body.trailers != nullptr;
    char status[8];
    char length[24];
    nghttp2_nv* const fields = field_space(4 + response.headers.size());
    nghttp2_nv* out = fields;
    *out++ = known_field(":status", {status, std::to_chars(status, std::end(status), response.status).ptr});
    // No gRPC client reads a date, and gRPC servers send none.
    if (!(stream.is_grpc && has_trailers) && !response.headers.find("Date"))
      *out++ = lasting_field("date", connection_.loop().date());
    if (response.may_have_body()) {
      if (!response.content_type.empty()) *out++ = lasting_field("content-type", response.content_type);
      if ((!stream.exchange->is_streamed() || !response.body.empty()) && !has_trailers) {
        *out++ = known_field("content-length",
                             {length, std::to_chars(length, std::end(length), response.body.size()).ptr});
      }
    }
    for (const auto [name, value] : response.headers) *out++ = field(name, value);
    const nghttp2_data_provider body = provider_for(stream.body);
    nghttp2_submit_response(session(), stream.id, fields, out - fields,
                            stream.body.done() && !has_trailers ? nullptr : &body);
  }

  void on_fields_begin(const nghttp2_frame& frame) override {
    if (!is_request(frame)) {
      arriving_ = find_stream<Stream>(frame.hd.stream_id);
      trailers_size_ = 0;
      return;
    }
    arriving_ = nullptr;
    if (open_streams_ == kMaxConcurrentStreams)
      return reset_stream(frame.hd.stream_id, NGHTTP2_REFUSED_STREAM);
    ++open_streams_;
    arriving_ = &streams_.add();
    arriving_->id = frame.hd.stream_id;
    arriving_->exchange = &connection_.loop().new_exchange(connection_, arriving_);
    nghttp2_session_set_stream_user_data(session(), frame.hd.stream_id, arriving_);
    announced_ = {};
  }

  bool on_field(const nghttp2_frame& frame, std::string_view name, std::string_view value) override {
    if (arriving_ == nullptr) return true;
    ServerExchange& exchange = *arriving_->exchange;
    if (!is_request(frame)) {
      trailers_size_ += name.size() + value.size() + kFieldPunctuation;
      exchange.add_trailer(name, value);
    } else if (name == ":method") {
      exchange.set_method(value);
      exchange.count_header_bytes(value.size() + kHeaderPunctuation);
    } else if (name == ":path") {
      exchange.set_target(value);
    } else if (name != ":scheme") {
      if (name == "content-length") announced_.size = to_unsigned(value);
      if (name == "content-type") arriving_->is_grpc = grpc::is_content_type(value);
      if (name == "expect") announced_.wants_continue = iequals(value, "100-continue");
      exchange.add_field(name == ":authority" ? "host" : name, value);
      exchange.count_header_bytes(kFieldPunctuation);
    }
    return true;
  }

  void on_data(std::int32_t id, std::string_view piece) override {
    body_bytes_received_ += piece.size();
    auto* stream = find_stream<Stream>(id);
    if (stream == nullptr) return;
    ServerExchange& exchange = *stream->exchange;
    exchange.add_body(piece);
    const std::uint64_t most_read = connection_.loop().settings().max_body_size + kMaxDiscardedSize;
    const bool just_passed =
        exchange.body_received() > most_read && exchange.body_received() - piece.size() <= most_read;
    if (just_passed && !exchange.takes_body()) reset_stream(id, NGHTTP2_NO_ERROR);
  }

  void on_frame_received(const nghttp2_frame& frame) override {
    if (frame.hd.type == NGHTTP2_DATA)
      transport_.expect_bytes(ends_stream(frame) ? 0 : net::Transport::kFullOutput);
    auto* stream = frame.hd.type == NGHTTP2_HEADERS ? std::exchange(arriving_, nullptr)
                                                    : find_stream<Stream>(frame.hd.stream_id);
    if (stream == nullptr) return;
    ServerExchange& exchange = *stream->exchange;
    if (is_request(frame)) {
      exchange.end_header(!ends_stream(frame), announced_.size);
      if (announced_.wants_continue && !exchange.answered() && !ends_stream(frame)) {
        const nghttp2_nv status = lasting_field(":status", "100");
        nghttp2_submit_headers(session(), NGHTTP2_FLAG_NONE, stream->id, nullptr, &status, 1, nullptr);
      }
    } else if (frame.hd.type == NGHTTP2_HEADERS && trailers_size_ > kMaxRequestHeaderSize) {
      exchange.reject(
          400, fmt::format("the trailers are over the limit of {}", format_size(kMaxRequestHeaderSize)));
    }
    if (ends_stream(frame)) {
      ++requests_;
      exchange.end_request();
    }
  }

  void on_frame_sent(const nghttp2_frame& frame) override {
    if (frame.hd.type == NGHTTP2_DATA) body_bytes_sent_ += frame.hd.length;
    if (frame.hd.type == NGHTTP2_RST_STREAM) closed_streams_.on_reset_sent(frame.hd.stream_id);
  }

  void on_stream_close(std::int32_t id, std::uint32_t) override {
    auto* stream = find_stream<Stream>(id);
    if (stream == nullptr) return;
    if (arriving_ == stream) arriving_ = nullptr;
    --open_streams_;
    streams_.remove(*stream);
    stream->exchange->detach();
  }

  ServerConnection& connection_;
  net::Transport& transport_;
  StreamList<Stream> streams_;
  Stream* arriving_ = nullptr;  ///< The stream whose fields are being read.
  Announcement announced_;
  ClosedStreamCheck closed_streams_;
  std::size_t trailers_size_ = 0;  ///< Of the trailers that are being read.
  std::uint32_t open_streams_ = 0;
  std::uint64_t requests_ = 0;
  std::uint64_t body_bytes_received_ = 0;
  std::uint64_t body_bytes_sent_ = 0;
  bool goaway_sent_ = false;
  bool is_reading_paused_ = false;
};

}  // namespace

std::unique_ptr<ServerCodec> make_http2_server_codec(ServerConnection& connection) {
  return std::make_unique<Http2ServerCodec>(connection);
}

}  // namespace hello::http
