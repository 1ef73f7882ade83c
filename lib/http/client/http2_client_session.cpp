#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"
#include "http/client/client_session.hpp"
#include "http/http2_link.hpp"

namespace hello::http {
namespace {

/// HTTP/2 forbids the fields that steer an HTTP/1 connection, and has its own for Host.
bool is_http1_only(std::string_view name) {
  return iequals(name, "host") || iequals(name, "connection") || iequals(name, "keep-alive") ||
         iequals(name, "proxy-connection") || iequals(name, "upgrade");
}

Failure describe_reset(const Call::Transfer& transfer, std::uint32_t code) {
  const std::string_view name = nghttp2_http2_strerror(code);
  const bool cut_short = transfer.received_size < transfer.declared_size;
  if (cut_short && (transfer.refused_by_us || code == NGHTTP2_NO_ERROR)) {
    return {"truncated",
            fmt::format("the stream ended after {} of {} of the body", format_size(transfer.received_size),
                        format_size(transfer.declared_size))};
  }
  if (transfer.refused_by_us) {
    return {"malformed", fmt::format("the response breaks HTTP/2's rules, or its header is over {}",
                                     format_size(kMaxResponseHeaderSize))};
  }
  // INTERNAL_ERROR says no more than a TCP reset does.
  return {code == NGHTTP2_INTERNAL_ERROR ? "reset" : "reset_" + to_lower(name),
          fmt::format("RST_STREAM with {}", name)};
}

/// Gives each call a stream.
class Http2ClientSession final : public ClientSession, private Http2Link {
 public:
  Http2ClientSession(net::Stream& stream, bool keep_alive)
      : ClientSession(stream),
        Http2Link(Side::kClient, stream, {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0}}),
        keep_alive_(keep_alive) {
    stream.expect_bytes(UINT64_MAX);
  }

  bool established() const override { return has_settings_; }

  bool can_send() const override { return calls_.size() < stream_limit_ && takes_requests() && !ending(); }

  void cancel(Call& call) override {
    if (receiving_ == &call) receiving_ = nullptr;
    nghttp2_session_set_stream_user_data(session(), call.transfer.stream_id, nullptr);
    reset_stream(settle(call).transfer.stream_id, NGHTTP2_CANCEL);
  }

  std::size_t receive(std::string_view bytes, TimePoint now) override {
    now_ = now;
    if (!has_settings_ && bytes.starts_with("HTTP/1.")) {
      end_with({"malformed", "it answered in HTTP/1"});
    } else if (const int error = Http2Link::receive(bytes)) {
      end_with({"malformed", fmt::format("invalid HTTP/2: {}", nghttp2_strerror(error))});
    }
    now_.reset();
    transmit();
    return bytes.size();
  }

  void transmit() override {
    if (ending()) return;
    Http2Link::transmit();
    if (finished() || (calls_.empty() && !takes_requests()))
      end_with(goodbye_.value_or(Failure{"closed", "GOAWAY"}));
  }

  void on_end(const net::StreamEnd& end) override {
    if (goodbye_) end_with(*goodbye_);
    ClientSession::on_end(end);
  }

 private:
  bool takes_requests() const {
    if (has_settings_ && stream_limit_ == 0) return false;
    return (keep_alive_ || !used_) && nghttp2_session_check_request_allowed(session()) != 0;
  }

  void begin(Call& call) override {
    used_ = true;
    const ClientRequest& request = *call.transfer.request;
    char length[24];
    fields_.clear();
    fields_.push_back(field(":method", request.method));
    fields_.push_back(static_field(":scheme", ClientSession::stream_.tls() != nullptr ? "https" : "http"));
    fields_.push_back(field(":authority", request.headers.find("Host").value_or("")));
    fields_.push_back(field(":path", request.target));
    for (std::size_t i = 0; i < request.headers.size(); ++i) {
      const auto [name, value] = request.headers[i];
      if (!is_http1_only(name)) fields_.push_back(field(name, value));
    }
    if (request.declares_length()) {
      fields_.push_back(field("content-length",
                              {length, std::to_chars(length, std::end(length), request.body.size()).ptr}));
    }
    const nghttp2_data_provider body = provider_for(call.transfer.upload);
    call.transfer.stream_id = nghttp2_submit_request(session(), nullptr, fields_.data(), fields_.size(),
                                                     request.body.empty() ? nullptr : &body, &call);
    if (call.transfer.stream_id < 0) end_with({"closed", nghttp2_strerror(call.transfer.stream_id)});
  }

  void on_header_begin(const nghttp2_frame& frame) override {
    header_size_ = 0;
    receiving_ = state_of<Call>(frame.hd.stream_id);
    if (receiving_ != nullptr && receiving_->transfer.status != 0) receiving_ = nullptr;  // Trailers.
  }

  bool on_field(const nghttp2_frame&, std::string_view name, std::string_view value) override {
    header_size_ += name.size() + value.size() + 32;
    if (header_size_ > kMaxResponseHeaderSize) return false;
    if (receiving_ == nullptr) return true;
    Call::Transfer& transfer = receiving_->transfer;
    if (name != ":status") {
      if (name == "content-length") transfer.declared_size = to_unsigned(value).value_or(0);
      receiving_->on_field(name, value);
    } else if (value.starts_with('1')) {
      receiving_ = nullptr;
    } else {
      transfer.status = static_cast<int>(to_unsigned(value).value_or(0));
      receiving_->on_status(transfer.status);
    }
    return true;
  }

  void on_body(std::int32_t id, std::string_view piece) override {
    if (auto* call = state_of<Call>(id)) {
      call->transfer.received_size += piece.size();
      call->on_body(piece);
    }
  }

  void on_frame_received(const nghttp2_frame& frame) override {
    if (frame.hd.type == NGHTTP2_SETTINGS) {
      stream_limit_ = nghttp2_session_get_remote_settings(session(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
      has_settings_ = has_settings_ || stream_limit_ > 0;
    } else if (frame.hd.type == NGHTTP2_GOAWAY && frame.goaway.error_code != NGHTTP2_NO_ERROR) {
      const std::string_view name = nghttp2_http2_strerror(frame.goaway.error_code);
      goodbye_ = {"reset_" + to_lower(name), fmt::format("GOAWAY with {}", name)};
    } else if (auto* call = ends_stream(frame) ? state_of<Call>(frame.hd.stream_id) : nullptr) {
      call->transfer.response_ended = true;
      // The rest of a refused upload is wasted.
      if (!call->transfer.upload.done() && call->transfer.status >= 300)
        reset_stream(frame.hd.stream_id, NGHTTP2_CANCEL);
    }
  }

  void on_frame_sent(const nghttp2_frame& frame) override {
    if (frame.hd.type == NGHTTP2_GOAWAY && !goodbye_) {
      goodbye_ = {"malformed",
                  fmt::format("invalid HTTP/2: {}", nghttp2_http2_strerror(frame.goaway.error_code))};
    }
    if (frame.hd.type != NGHTTP2_HEADERS && frame.hd.type != NGHTTP2_RST_STREAM) return;
    if (auto* call = state_of<Call>(frame.hd.stream_id)) {
      (frame.hd.type == NGHTTP2_HEADERS ? call->transfer.header_sent : call->transfer.refused_by_us) = true;
    }
  }

  void on_stream_close(std::int32_t id, std::uint32_t code) override {
    auto* call = state_of<Call>(id);
    if (call == nullptr) return;
    if (receiving_ == call) receiving_ = nullptr;
    if (call->transfer.response_ended) return complete(*call, now_ ? *now_ : Clock::now());
    if (code == NGHTTP2_REFUSED_STREAM && call->transfer.status == 0) return settle(*call).on_unprocessed();
    settle(*call).on_failure(describe_reset(call->transfer, code));
  }

  const bool keep_alive_;
  bool used_ = false;
  bool has_settings_ = false;  ///< Ones that allow a stream.
  std::uint32_t stream_limit_ = 0;
  std::vector<nghttp2_nv> fields_;
  Call* receiving_ = nullptr;  ///< The one whose final header is being read.
  std::size_t header_size_ = 0;
  std::optional<TimePoint> now_;
  std::optional<Failure> goodbye_;  ///< A GOAWAY with an error, from either side.
};

}  // namespace

std::unique_ptr<ClientSession> make_http2_client_session(net::Stream& stream, bool keep_alive) {
  return std::make_unique<Http2ClientSession>(stream, keep_alive);
}

}  // namespace hello::http
