#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"
#include "http/client/client_session.hpp"
#include "http/http1_parser.hpp"

namespace hello::http {
namespace {

void write_header(net::Buffer& output, const ClientRequest& request, bool keep_alive) {
  constexpr std::size_t kFixedPartsAtMost = 100;
  char* out = output.prepare(kFixedPartsAtMost + request.method.size() + request.target.size() +
                             request.headers.lines().size());
  out = put(put(put(put(put(out, request.method), " "), request.target), " HTTP/1.1\r\n"),
            request.headers.lines());
  if (request.declares_length()) {
    out = put(out, "Content-Length: ");
    out = put(std::to_chars(out, out + 20, request.body.size()).ptr, "\r\n");
  }
  output.commit(put(out, keep_alive ? "\r\n" : "Connection: close\r\n\r\n"));
}

bool is_blank(std::string_view bytes) {
  return bytes.find_first_not_of("\r\n") == std::string_view::npos;
}

/// Writes requests in order, and matches responses to them in order.
class Http1ClientSession final : public ClientSession, private Http1Parser::Handler {
 public:
  Http1ClientSession(net::Stream& stream, bool keep_alive)
      : ClientSession(stream),
        parser_(Http1Parser::Reads::kResponses, *this, kMaxResponseHeaderSize),
        keep_alive_(keep_alive) {}

  bool established() const override { return true; }
  bool can_send() const override {
    return !ending() && server_keeps_alive_ && (keep_alive_ || calls_.empty());
  }

  void cancel(Call& call) override {
    settle(call);
    end_with({"timeout", "it was pipelined with a request that timed out"});
  }

  std::size_t receive(std::string_view bytes, TimePoint now) override {
    std::string_view input = bytes;
    while (!input.empty() && !ending()) {
      if (!expects_response()) {
        if (!is_blank(input)) end_with(surplus(input));
        return bytes.size();
      }
      Call& call = calls_.front();
      const auto progress = parser_.parse(input, call.transfer.request->method == "HEAD");
      if (progress == Http1Parser::Progress::kNeedMore) break;
      if (progress == Http1Parser::Progress::kFailed) {
        end_with({"malformed", parser_.failure().text});
      } else if (!interim_) {
        end_response(call, input, now);
      }
    }
    has_partial_input_ = !is_blank(input);
    stream_.expect_bytes(parser_.in_body() ? UINT64_MAX : 0);
    return bytes.size() - input.size();
  }

  [[gnu::flatten]] void transmit() override {
    while (writing_ != nullptr && !ending() && !stream_.congested()) {
      Call& call = *writing_;
      if (!std::exchange(call.transfer.header_sent, true))
        write_header(stream_.output(), *call.transfer.request, keep_alive_);
      if (!call.transfer.upload.write_to(stream_)) break;
      writing_ = &call == &calls_.back() ? nullptr : &*std::next(calls_.iterator_to(call));
      if (call.transfer.response_ended) complete(call, Clock::now());
    }
    stream_.flush();
  }

  void on_end(const net::StreamEnd& end) override {
    if (!calls_.empty()) {
      Call& call = calls_.front();
      const bool ends_body = parser_.ends_at_eof() && end.kind == net::StreamEnd::Kind::kClosed;
      if (ends_body || call.transfer.response_ended) {
        complete(call, Clock::now());
      } else if (!end.is_failure() && !parser_.in_body() && (parser_.in_message() || has_partial_input_)) {
        settle(call).on_failure({"truncated", "the connection closed inside the response's header"});
      }
    }
    ClientSession::on_end(end);
  }

 private:
  void begin(Call& call) override {
    if (writing_ == nullptr) writing_ = &call;
  }

  bool expects_response() const {
    return !calls_.empty() && calls_.front().transfer.header_sent && !calls_.front().transfer.response_ended;
  }

  static Failure surplus(std::string_view input) {
    return {"malformed", fmt::format("more bytes than the response declared: '{}'", printable(input, 40))};
  }

  void end_response(Call& call, std::string_view rest, TimePoint now) {
    // Left for the next request, a second copy of a response would pass for its answer.
    if (calls_.size() == 1 && !is_blank(rest) && !rest.starts_with("HTTP/1.1 408"))
      return end_with(surplus(rest));
    const bool reusable = keep_alive_ && server_keeps_alive_;
    const bool early = writing_ == &call;
    call.transfer.response_ended = true;
    // A server that accepts early still reads the rest, and the exchange is not over until it has.
    if (early && reusable && call.transfer.status < 300) return;
    complete(call, now);
    if (early || !reusable) {
      end_with({"closed",
                "the server ended the connection after the response before, leaving this pipelined request "
                "unanswered"});
    }
  }

  void on_status_line(int status) override {
    interim_ = status / 100 == 1 && status != 101;
    if (interim_) return;
    calls_.front().transfer.status = status;
    calls_.front().on_status(status);
  }

  void on_field(std::string_view name, std::string_view value) override {
    if (!interim_) calls_.front().on_field(name, value);
  }

  void on_header_end(const Http1Parser::Framing& framing) override {
    if (interim_) return;
    Call::Transfer& transfer = calls_.front().transfer;
    transfer.declared_size = framing.content_length.value_or(0);
    server_keeps_alive_ = framing.keep_alive && transfer.status != 101;
  }

  void on_body(std::string_view piece) override {
    calls_.front().transfer.received_size += piece.size();
    calls_.front().on_body(piece);
  }

  Http1Parser parser_;
  Call* writing_ = nullptr;  ///< The first that is not wholly written. Stale once the session is ending.
  const bool keep_alive_;
  bool server_keeps_alive_ = true;
  bool interim_ = false;
  bool has_partial_input_ = false;
};

}  // namespace

std::unique_ptr<ClientSession> make_http1_client_session(net::Stream& stream, bool keep_alive) {
  return std::make_unique<Http1ClientSession>(stream, keep_alive);
}

}  // namespace hello::http
