#include <charconv>

#include "base/text.hpp"
#include "http/http2_link.hpp"
#include "http/server/connection.hpp"
#include "http/server/server_loop.hpp"

namespace hello::http {
namespace {

using Phase = Activity::Phase;
using Delivery = Response::Delivery;

/// Gives each stream an exchange, and answers each when it is due.
class Http2Session final : public Session, private Http2Link {
 public:
  explicit Http2Session(Connection& connection)
      : Http2Link(Side::kServer, connection.stream(),
                  {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxConcurrentStreams},
                   {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, kMaxRequestHeaderSize}}),
        connection_(connection),
        stream_(connection.stream()) {}

  ~Http2Session() override {
    streams_.clear_and_dispose([](ServerExchange* exchange) { exchange->detach(); });
  }

  std::size_t receive(std::string_view bytes) override {
    Http2Link::receive(bytes);
    return bytes.size();
  }

  void on_input_end() override { nghttp2_session_terminate_session(session(), NGHTTP2_NO_ERROR); }

  void on_response_due(ServerExchange& exchange) override {
    const std::int32_t id = exchange.transfer.stream_id;
    const Response& response = exchange.response();
    if (response.delivery == Delivery::kStall) return;
    if (response.delivery == Delivery::kReset) return reset_stream(id, NGHTTP2_INTERNAL_ERROR);
    exchange.begin_response();

    char status[8];
    char length[24];
    fields_.clear();
    fields_.push_back(
        field(":status", {status, std::to_chars(status, std::end(status), response.status).ptr}));
    fields_.push_back(field("date", connection_.loop().date()));
    if (response.may_have_body()) {
      if (!response.content_type.empty())
        fields_.push_back(static_field("content-type", response.content_type));
      fields_.push_back(field("content-length",
                              {length, std::to_chars(length, std::end(length), response.body.size()).ptr}));
    }
    for (std::size_t i = 0; i < response.headers.size(); ++i) {
      fields_.push_back(field(response.headers[i].name, response.headers[i].value));
    }
    const nghttp2_data_provider body = provider_for(exchange.transfer.upload);
    nghttp2_submit_response(session(), id, fields_.data(), fields_.size(),
                            exchange.transfer.upload.done() ? nullptr : &body);
  }

  void transmit() override {
    Http2Link::transmit();
    if (finished()) return connection_.finish(/*linger=*/true);
    // Every frame read can queue one to write, so a peer that does not read is not read from.
    if (stream_.congested()) {
      stream_.pause_reading();
    } else {
      stream_.resume_reading();
    }
  }

  /// The oldest stream that waits for the peer sets the deadline, so that busy neighbours cannot shelter it.
  Activity activity() const override {
    bool working = false;
    for (const ServerExchange& exchange : streams_) {
      const auto turn = static_cast<std::uint64_t>(exchange.transfer.stream_id);
      if (!exchange.header_ended()) return {Phase::kHeader, turn};
      if (!exchange.transfer.upload.done()) return {Phase::kWrite, turn, body_bytes_sent_};
      if (!exchange.request_ended()) return {Phase::kBody, turn, body_bytes_received_};
      working = working || !exchange.stalled();
    }
    return {working ? Phase::kWorking : requests_ == 0 ? Phase::kHeader : Phase::kIdle, requests_};
  }

  void on_timeout() override {
    for (ServerExchange& exchange : streams_) {
      if (exchange.header_ended() && !exchange.request_ended()) {
        exchange.reject(408, "the body arrived too slowly for --idle_timeout");
      }
    }
    Http2Link::transmit();
    nghttp2_session_terminate_session(session(), NGHTTP2_NO_ERROR);
    Http2Link::transmit();
  }

  void announce_shutdown() override { nghttp2_submit_shutdown_notice(session()); }

  void finish_shutdown() override {
    if (!std::exchange(said_goodbye_, true)) {
      nghttp2_submit_goaway(session(), NGHTTP2_FLAG_NONE, nghttp2_session_get_last_proc_stream_id(session()),
                            NGHTTP2_NO_ERROR, nullptr, 0);
    }
    for (const ServerExchange& exchange : streams_) {
      if (exchange.stalled()) reset_stream(exchange.transfer.stream_id, NGHTTP2_CANCEL);
    }
  }

 private:
  static bool is_request(const nghttp2_frame& frame) {
    return frame.hd.type == NGHTTP2_HEADERS && frame.headers.cat == NGHTTP2_HCAT_REQUEST;
  }

  void on_header_begin(const nghttp2_frame& frame) override {
    if (!is_request(frame)) return;
    arriving_ = &connection_.loop().new_exchange(connection_);
    arriving_->transfer.stream_id = frame.hd.stream_id;
    streams_.push_back(*arriving_);
    nghttp2_session_set_stream_user_data(session(), frame.hd.stream_id, arriving_);
    declared_size_.reset();
  }

  bool on_field(const nghttp2_frame& frame, std::string_view name, std::string_view value) override {
    if (!is_request(frame) || arriving_ == nullptr) return true;
    if (name == ":method") {
      arriving_->set_method(value);
    } else if (name == ":path") {
      arriving_->set_target(value);
    } else if (name != ":scheme") {
      if (name == "content-length") declared_size_ = to_unsigned(value);
      if (name == "expect") arriving_->transfer.wants_continue = iequals(value, "100-continue");
      arriving_->add_field(name == ":authority" ? "host" : name, value);
    }
    return true;
  }

  void on_body(std::int32_t id, std::string_view piece) override {
    body_bytes_received_ += piece.size();
    auto* exchange = state_of<ServerExchange>(id);
    if (exchange == nullptr) return;
    exchange->add_body(piece);
    const std::uint64_t patience = connection_.loop().settings().max_body_size + kMaxDiscardedSize;
    const bool just_passed =
        exchange->body_received() > patience && exchange->body_received() - piece.size() <= patience;
    if (just_passed) reset_stream(id, NGHTTP2_NO_ERROR);
  }

  void on_frame_received(const nghttp2_frame& frame) override {
    if (frame.hd.type == NGHTTP2_DATA)
      stream_.expect_bytes(ends_stream(frame) ? 0 : net::Stream::kFullOutput);
    auto* exchange =
        is_request(frame) ? std::exchange(arriving_, nullptr) : state_of<ServerExchange>(frame.hd.stream_id);
    if (exchange == nullptr) return;
    if (is_request(frame)) {
      exchange->end_header(!ends_stream(frame), declared_size_);
      if (exchange->transfer.wants_continue && !exchange->answered() && !ends_stream(frame)) {
        const nghttp2_nv status = static_field(":status", "100");
        nghttp2_submit_headers(session(), NGHTTP2_FLAG_NONE, frame.hd.stream_id, nullptr, &status, 1,
                               nullptr);
      }
    }
    if (ends_stream(frame)) {
      ++requests_;
      exchange->end_request();
    }
  }

  void on_frame_sent(const nghttp2_frame& frame) override {
    if (frame.hd.type == NGHTTP2_DATA) body_bytes_sent_ += frame.hd.length;
  }

  void on_stream_close(std::int32_t id, std::uint32_t) override {
    auto* exchange = state_of<ServerExchange>(id);
    if (exchange == nullptr) return;
    if (arriving_ == exchange) arriving_ = nullptr;
    streams_.erase(streams_.iterator_to(*exchange));
    exchange->detach();
  }

  Connection& connection_;
  net::Stream& stream_;
  ServerExchange::List streams_;
  ServerExchange* arriving_ = nullptr;  ///< The one whose header is being read.
  std::optional<std::uint64_t> declared_size_;
  std::vector<nghttp2_nv> fields_;
  std::uint64_t requests_ = 0;
  std::uint64_t body_bytes_received_ = 0;
  std::uint64_t body_bytes_sent_ = 0;
  bool said_goodbye_ = false;
};

}  // namespace

std::unique_ptr<Session> make_http2_session(Connection& connection) {
  return std::make_unique<Http2Session>(connection);
}

}  // namespace hello::http
