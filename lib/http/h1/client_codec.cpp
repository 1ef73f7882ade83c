#include "http/client/client_codec.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"
#include "http/h1/parser.hpp"
#include "http/h1/ring.hpp"
#include "http/h1/writer.hpp"

namespace hello::http {
namespace {

/// A smaller body travels with its header, so an answer proves that it arrived.
constexpr std::uint64_t kSmallUpload = 4 * kKiB;

/// On a connection that stays open, an upload counts as over when this much of it is still unacknowledged. A
/// server may delay its acknowledgement of the last packets by 40 ms.
constexpr std::uint64_t kLateAcknowledged = 64 * kKiB;

constexpr std::string_view kTraceField = "traceparent: ";

/// Puts the origin in front of a raw request's path, and our own header lines after its first line.
void write_amended_raw_head(net::Buffer& output, const Call& call, const Forwarding* forwarding) {
  const std::string_view head = call.request().raw_head;
  const std::string_view line = head.substr(0, head.find('\n') + 1);
  const std::size_t target = line.find(' ') + 1;
  output.append(line.substr(0, target));
  if (forwarding != nullptr && line.substr(target).starts_with('/')) output.append(forwarding->origin);
  output.append(line.substr(target));
  if (forwarding != nullptr) output.append(forwarding->header_lines);
  if (call.traceparent != nullptr) {
    for (const std::string_view piece : {kTraceField, std::string_view(*call.traceparent), {"\r\n"}})
      output.append(piece);
  }
  output.append(head.substr(line.size()));
}

void write_head(net::Buffer& output, const Call& call, bool keep_alive, const Forwarding* forwarding) {
  const ClientRequest& request = call.request();
  if (!request.raw_head.empty()) {
    if (forwarding == nullptr && call.traceparent == nullptr) return output.append(request.raw_head);
    return write_amended_raw_head(output, call, forwarding);
  }
  constexpr std::size_t kFixedPartsAtMost = 200;
  char* out = output.prepare(
      kFixedPartsAtMost + request.method.size() + request.target.size() + request.headers.lines().size() +
      (forwarding != nullptr ? forwarding->origin.size() + forwarding->header_lines.size() : 0));
  out = put(put(out, request.method), " ");
  if (forwarding != nullptr) out = put(out, forwarding->origin);
  out = put(put(put(out, request.target), " HTTP/1.1\r\n"), request.headers.lines());
  if (forwarding != nullptr) out = put(out, forwarding->header_lines);
  if (call.traceparent != nullptr) out = put(put(put(out, kTraceField), *call.traceparent), "\r\n");
  if (request.declares_length()) {
    out = put(out, "Content-Length: ");
    out = put(std::to_chars(out, out + 20, request.body.size()).ptr, "\r\n");
  } else if ((request.stream != nullptr && !request.upgrade) || request.sends_body_in_chunks()) {
    out = put(out, "Transfer-Encoding: chunked\r\n");
  }
  output.commit(keep_alive || request.upgrade ? put(out, "\r\n") : put(out, "Connection: close\r\n\r\n"));
}

bool is_blank(std::string_view bytes) {
  return bytes.find_first_not_of("\r\n") == std::string_view::npos;
}

/// A server may send an error, such as a 408, before it closes an idle connection.
bool is_farewell(std::string_view bytes) {
  constexpr std::size_t kStatusAt = std::string_view("HTTP/1.1 ").size();
  return bytes.starts_with("HTTP/1.") && bytes.size() > kStatusAt && bytes[kStatusAt] >= '4';
}

Failure surplus(std::string_view input) {
  return {"malformed", fmt::format("more bytes than the response declared: '{}'", printable(input, 40))};
}

/// Writes requests in order, and matches responses to them in order.
class Http1ClientCodec final : public ClientCodec, private Http1Parser::Handler {
 public:
  Http1ClientCodec(net::Transport& transport, Owner& owner, bool keep_alive, const Forwarding* forwarding)
      : ClientCodec(transport, owner),
        parser_(Http1Parser::Reads::kResponses, *this, kMaxResponseHeaderSize),
        keep_alive_(keep_alive),
        forwarding_(forwarding) {}

  bool established() const override { return true; }
  bool is_reusable() const override { return reuse_ == Reuse::kYes && !ending_; }
  bool can_send() const override { return is_reusable() && early_answers_ == 0; }

  void send(Call& call) override {
    const ClientRequest& request = call.request();
    requests_.push_back({&call});
    ++in_flight_;
    if (!keep_alive_ || request.upgrade || request.closes_connection) reuse_ = Reuse::kLastRequestSent;
  }

  void cancel(Call& call) override {
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      if (requests_[i].call == &call) requests_[i].call = nullptr;
    }
    end_with({"timeout", "it was pipelined with a request that timed out"});
  }

  std::size_t receive(std::string_view bytes, TimePoint now) override {
    std::string_view input = bytes;
    while (!input.empty() && !ending_) {
      if (stage_ == Stage::kUpgraded) {
        on_body(std::exchange(input, {}));
        break;
      }
      if (heads_written_ == 0 || stage_ == Stage::kAnswered) {
        if (is_blank(input)) return bytes.size();
        // Those bytes may be the rest of a response that was counted as whole.
        if (!is_farewell(input)) owner_.on_fault(surplus(input));
        end_with(surplus(input));
        return bytes.size();
      }
      if (stage_ == Stage::kAwaited && (input.front() == 'H' || !is_blank(input))) {
        stage_ = Stage::kArriving;
        first_byte_ = now;
      }
      const auto progress = parser_.parse(input, requests_.front().call->request().is("HEAD"));
      if (progress == Http1Parser::Progress::kNeedMore) break;
      if (progress == Http1Parser::Progress::kFailed) {
        end_with({"malformed", parser_.failure().text});
      } else if (response_.status == 0) {
        stage_ = Stage::kAwaited;  // That was an interim response.
      } else {
        end_response(input, now);
      }
    }
    transport_.expect_bytes(parser_.in_body() ? UINT64_MAX : 0);
    return bytes.size() - input.size();
  }

  void transmit() override {
    while (bodies_written_ < in_flight_ && !transport_.congested()) {
      Request& request = requests_[bodies_written_];
      const ClientRequest& message = request.call->request();
      if (heads_written_ == bodies_written_) begin_writing(request);
      if (message.upgrade && stage_ != Stage::kUpgraded) break;
      if (!write_upload(message)) break;
      request.body_size = upload_.sent;
      request.wire_end = transport_.bytes_queued();
      ++bodies_written_;
      if (message.upgrade) transport_.end_output();
    }
    transport_.flush_soon();
  }

  void review_uploads(TimePoint now, Duration patience) override {
    if (bodies_written_ > 0 && undelivered() <= kLateAcknowledged) return complete(now, body_written());
    if (upload_watch_.has_stalled(transport_.bytes_delivered(), now, patience))
      complete_and_end(upload_watch_.moved_at);
  }

  void on_end(const net::TransportEnd& end) override {
    // Many servers send no TLS close_notify, so browsers and curl do not ask for one.
    const bool ends_body = stage_ == Stage::kUpgraded || parser_.ends_at_eof();
    if (stage_ == Stage::kAnswered || (ends_body && !end.is_failure())) {
      return complete_and_end(transport_.loop().now());
    }
    const std::uint64_t delivered = delivered_before(end);
    if (stage_ != Stage::kAwaited) {
      const bool in_head = !end.is_failure() && !parser_.in_body() && stage_ == Stage::kArriving;
      const Failure failure = in_head
                                  ? Failure{"truncated", "the connection closed inside the response's header"}
                                  : describe(end, response_);
      std::exchange(requests_.front().call, nullptr)->on_failure(failure);
    }
    end_with(describe(end, {}), delivered);
  }

 private:
  struct Request {
    Call* call = nullptr;          ///< Null once it has ended.
    std::uint64_t wire_start = 0;  ///< No byte of it lies before this position on the wire.
    std::uint64_t wire_end = 0;    ///< This and the size are set when it has been written whole.
    std::uint64_t body_size = 0;
  };

  /// How far the response to the oldest request has come.
  enum class Stage : std::uint8_t {
    kAwaited,
    kArriving,
    kAnswered,  ///< It is complete, but the upload is not.
    kUpgraded,  ///< It was a 101, and the bytes that follow are no longer HTTP.
  };

  enum class Reuse : std::uint8_t { kYes, kLastRequestSent, kServerWillClose };

  void begin_writing(Request& request) {
    const ClientRequest& message = request.call->request();
    ++heads_written_;
    count_write(*request.call);
    request.wire_start = transport_.bytes_written();
    write_head(transport_.output(), *request.call, keep_alive_ && !message.closes_connection, forwarding_);
    upload_ = {message.body, message.body.size(), message.stream};
    if (message.stream != nullptr && !message.upgrade) message.stream->start();
  }

  /// Returns whether all of it has been written.
  bool write_upload(const ClientRequest& message) {
    if (message.sends_body_in_chunks()) return write_body_in_chunks(upload_, transport_);
    return write_body(upload_, transport_, message.upgrade ? StreamFraming::kRaw : StreamFraming::kChunked);
  }

  // Of the oldest request.
  std::uint64_t body_written() const {
    return bodies_written_ > 0 ? requests_.front().body_size : upload_.sent;
  }
  std::uint64_t undelivered() const {
    if (body_written() <= kSmallUpload || response_.received_size >= body_written()) return 0;
    const std::uint64_t end = bodies_written_ > 0 ? requests_.front().wire_end : transport_.bytes_queued();
    return std::min(body_written(), end - std::min(end, transport_.bytes_delivered()));
  }

  void end_response(std::string_view rest, TimePoint now) {
    const ClientRequest& message = requests_.front().call->request();
    if (response_.status == 101 && message.upgrade) {
      stage_ = Stage::kUpgraded;
      if (message.stream != nullptr) message.stream->start();
      return transmit();
    }
    // Left for the next request, a second copy of a response would pass for its answer.
    if (in_flight_ == 1 && !is_blank(rest) && !rest.starts_with("HTTP/1.1 408"))
      return end_with(surplus(rest));
    if (reuse_ == Reuse::kServerWillClose || (reuse_ == Reuse::kLastRequestSent && in_flight_ == 1))
      return complete_and_end(now);
    // Another response behind this one proves that the server has read the whole request.
    if (bodies_written_ > 0 &&
        (body_written() <= kLateAcknowledged || !rest.empty() || undelivered() <= kLateAcknowledged)) {
      return complete(now, body_written());
    }
    // The rest of a refused upload would be wasted. A server that accepts early usually reads on.
    if (response_.status >= 300) return complete_and_end(now);
    stage_ = Stage::kAnswered;
    early_answers_ = 1;
    upload_watch_ = {transport_.bytes_delivered(), now};
  }

  void complete(TimePoint time, std::uint64_t body_sent) {
    Call& call = *requests_.front().call;
    requests_.pop_front();
    --in_flight_;
    --heads_written_;
    if (bodies_written_ > 0) --bodies_written_;
    stage_ = Stage::kAwaited;
    early_answers_ = 0;
    response_ = {};
    call.on_complete({time, body_sent});
  }

  /// Completes the oldest request as the last one on this connection.
  void complete_and_end(TimePoint time) {
    const std::uint64_t missing = undelivered();
    // A server that has not got the whole of one request has not seen those behind it.
    if (missing > 0 || bodies_written_ == 0) heads_written_ = 1;
    complete(time, body_written() - missing);
    end_with({"closed",
              "the server ended the connection after the response before, leaving this pipelined "
              "request unanswered"});
  }

  /// Ends every call that is left. Those that began after `delivered` on the wire never reached the server.
  void end_with(const Failure& failure, std::uint64_t delivered = UINT64_MAX) {
    if (!ending_) ending_ = failure;
    for (std::size_t i = 0; i < requests_.size(); ++i) {
      Call* call = requests_[i].call;
      if (call == nullptr) continue;
      // A server that has announced its close must not process any further request (RFC 9112, 9.6).
      const bool is_unprocessed =
          i >= heads_written_ || delivered <= requests_[i].wire_start || reuse_ == Reuse::kServerWillClose;
      if (is_unprocessed && (i > 0 || stage_ == Stage::kAwaited)) {
        owner_.on_unprocessed(*call);
      } else if (stage_ == Stage::kAwaited) {
        owner_.on_unanswered(*call, failure);
      } else {
        call->on_failure(failure);
      }
    }
    requests_.clear();
    in_flight_ = heads_written_ = bodies_written_ = early_answers_ = 0;
    stage_ = Stage::kAwaited;
  }

  void on_status_line(int status) override {
    if (status / 100 == 1 && status != 101) return;
    ++responses_;
    response_.status = status;
    requests_.front().call->on_status(status, first_byte_);
  }

  void on_field(std::string_view name, std::string_view value) override {
    if (response_.status != 0) requests_.front().call->on_field(name, value);
  }

  void on_header_end(const Http1Parser::Framing& framing) override {
    if (response_.status == 0) return;
    response_.declared_size = framing.content_length.value_or(0);
    if (!framing.keep_alive || response_.status == 101) reuse_ = Reuse::kServerWillClose;
    requests_.front().call->on_head_end();
  }

  void on_body(std::string_view piece) override {
    response_.received_size += piece.size();
    requests_.front().call->on_body(piece);
  }

  void on_trailer(std::string_view name, std::string_view value) override {
    requests_.front().call->on_trailer(name, value);
  }

  Http1Parser parser_;
  Ring<Request> requests_;  ///< Oldest first.
  // How many of the first requests have got that far.
  std::size_t heads_written_ = 0;
  std::size_t bodies_written_ = 0;
  OutgoingBody upload_;  ///< Of the request that is being written.
  UploadWatch upload_watch_;
  ResponseProgress response_;
  TimePoint first_byte_;
  Stage stage_ = Stage::kAwaited;
  Reuse reuse_ = Reuse::kYes;
  const bool keep_alive_;
  const Forwarding* const forwarding_;
};

}  // namespace

std::unique_ptr<ClientCodec> make_http1_client_codec(net::Transport& transport, ClientCodec::Owner& owner,
                                                     bool keep_alive, const Forwarding* forwarding) {
  return std::make_unique<Http1ClientCodec>(transport, owner, keep_alive, forwarding);
}

}  // namespace hello::http
