#include "http/h1/parser.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>
// Boost 1.81's Asio needs <utility> first.
#include <boost/beast/http/basic_parser.hpp>

#include "base/text.hpp"
#include "base/units.hpp"
#include "http/h1/last_header.hpp"
#include "http/headers.hpp"

namespace hello::http {

namespace beast = boost::beast;

namespace {

using Progress = Http1Parser::Progress;
using Text = beast::string_view;
using Error = beast::error_code;

constexpr std::size_t kLongestKeptHost = 255;

bool is_host(std::string_view text) {
  static constexpr auto kIsForeign = [] {
    std::array<bool, 256> foreign{};
    for (std::size_t c = 0; c < foreign.size(); ++c) foreign[c] = c <= ' ' || c >= 0x80;
    for (const char c : std::string_view("/\\@,?#")) foreign[c] = true;
    return foreign;
  }();
  bool has_foreign = false;
  for (const unsigned char c : text) has_foreign |= kIsForeign[c];
  return !has_foreign;
}

/// Looks at the lines of `text` up to the first empty one, where a body could begin.
bool has_bare_line_feed(std::string_view text) {
  for (std::size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos; ++at) {
    if (at == 0 || text[at - 1] != '\r') return true;
    if (text.substr(at + 1).starts_with("\r\n")) break;
  }
  return false;
}

template <bool kRequests>
class Reader final : public Http1Parser::Impl {
 public:
  using Impl::Impl;

  Progress parse(std::string_view& input, bool answers_head) override {
    if (!message.begun) {
      if (!answers_head && last_header.starts(input) && last_header.size() <= header_limit)
        return repeat_header(input);
      if (!begin(input, answers_head)) return Progress::kNeedMore;
    }
    if (!beast_) return read_declared_body(input);
    while (!input.empty()) {
      const bool in_header = !message.in_body;
      // Beast limits only what one call sees of a header, and no chunk line at all, so it is shown no more.
      const bool in_chunk_line = !in_header && beast_->chunked() && message.chunk_left == 0;
      offered_ = input.substr(0, in_header       ? header_limit - message.header_size
                                 : in_chunk_line ? header_limit
                                                 : input.size());
      Error error;
      const bool is_at_start = std::exchange(may_keep_header_, false);
      if (is_at_start) last_header.begin(offered_);
      const std::size_t used = beast_->put(boost::asio::buffer(offered_), error);
      if (is_at_start && !error && message.in_body && message.codings == 0 && !message.ends_at_eof)
        last_header.keep(used, message.framing);
      last_header.look_away();
      input.remove_prefix(used);
      if (in_header) message.header_size += used;
      if (!error && beast_->is_done()) {
        message.begun = message.in_body = false;
        return Progress::kComplete;
      }
      if (!error) continue;
      // Beast would wait for ever for the end of a line that has no CR.
      if ((in_header || in_chunk_line) && has_bare_line_feed(input)) {
        failure = {400, fmt::format("a line ends in a bare line feed, where HTTP needs CR LF: '{}'",
                                    printable(input, 40))};
        return Progress::kFailed;
      }
      const bool needs_more = error == beast::http::error::need_more;
      // Beast also waits for more of a first line that is too short, even though the header has ended.
      if (needs_more && in_header && offered_.substr(used).find("\r\n\r\n") != std::string_view::npos) {
        failure = {
            400, fmt::format("malformed HTTP (the first line is incomplete) at '{}'", printable(input, 40))};
        return Progress::kFailed;
      }
      if (needs_more && input.size() + (in_header ? message.header_size : 0) < header_limit) break;
      if (failure.text.empty()) explain(error, needs_more, input);
      return Progress::kFailed;
    }
    return Progress::kNeedMore;
  }

 private:
  /// Beast's parser serves one message.
  class Events final : public beast::http::basic_parser<kRequests> {
   public:
    explicit Events(Reader& reader) : reader_(reader), message_(reader.message) {}

   private:
    void on_request_impl(beast::http::verb, Text method, Text target, int version, Error&) override {
      message_.framing.http10 = version == 10;
      last_header.note_pair(method, target);
      reader_.handler.on_request_line(method, target);
    }

    void on_response_impl(int status, Text, int version, Error&) override {
      message_.framing.http10 = version == 10;
      last_header.note_status(status);
      reader_.handler.on_status_line(status);
    }

    void on_field_impl(beast::http::field field, Text name, Text value, Error& error) override {
      if (message_.in_body) return reader_.handler.on_trailer(name, value);
      if (field == beast::http::field::transfer_encoding) {
        message_.only_chunked = ++message_.codings == 1 && iequals(value, "chunked");
      }
      if constexpr (kRequests) {
        // Beast joins a folded value in a buffer of its own.
        const std::less_equal<> not_after;
        const std::string_view offered = reader_.offered_;
        if (!not_after(offered.data(), value.data()) ||
            !not_after(value.data(), offered.data() + offered.size())) {
          return reader_.refuse(error, "a header field is folded over several lines");
        }
        if (field == beast::http::field::host) {
          if (++message_.hosts > 1) return reader_.refuse(error, "the Host header is repeated");
          if (value != reader_.checked_host_) {
            if (!is_host(value)) return reader_.refuse(error, "the Host header is not a host and port");
            if (value.size() <= kLongestKeptHost) reader_.checked_host_ = value;
          }
        } else if (field == beast::http::field::expect) {
          message_.framing.expects_continue = !message_.framing.http10 && iequals(value, "100-continue");
        }
      }
      last_header.note_pair(name, value);
      reader_.handler.on_field(name, value);
    }

    void on_header_impl(Error& error) override {
      Http1Parser::Framing& framing = message_.framing;
      if (const auto length = this->content_length()) framing.content_length = *length;
      if (message_.codings > 0 &&
          (framing.http10 || framing.content_length || (kRequests && !message_.only_chunked))) {
        return reader_.refuse(error,
                              "ambiguous framing: Transfer-Encoding must be 'chunked' alone, on HTTP/1.1");
      }
      if (kRequests && message_.hosts == 0 && !framing.http10) {
        return reader_.refuse(error, "the Host header is missing");
      }
      framing.keep_alive = this->keep_alive();
      framing.upgrade = this->upgrade();
      framing.has_body = !this->is_done();
      message_.in_body = true;
      message_.ends_at_eof = this->need_eof();
      message_.body_left = framing.has_body ? framing.content_length.value_or(0) : 0;
      reader_.handler.on_header_end(framing);
    }

    std::size_t on_body_impl(Text piece, Error&) override {
      message_.body_left -= std::min<std::uint64_t>(message_.body_left, piece.size());
      reader_.handler.on_body(piece);
      return piece.size();
    }

    void on_chunk_header_impl(std::uint64_t size, Text extensions, Error& error) override {
      message_.chunk_left = size;
      if (!is_field_value(extensions)) reader_.refuse(error, "a chunk extension holds a control character");
    }

    std::size_t on_chunk_body_impl(std::uint64_t, Text piece, Error& error) override {
      message_.chunk_left -= piece.size();
      return on_body_impl(piece, error);
    }

    void on_body_init_impl(const boost::optional<std::uint64_t>&, Error&) override {}
    void on_finish_impl(Error&) override {}
    // No `override`: older versions of Beast lack it, and give trailers to `on_field_impl`.
    // NOLINTNEXTLINE(modernize-use-override)
    [[maybe_unused]] void on_trailer_field_impl(beast::http::field, Text name, Text value, Error&) {
      reader_.handler.on_trailer(name, value);
    }

    Reader& reader_;
    Message& message_;
  };

  Progress repeat_header(std::string_view& input) {
    const Http1Parser::Framing framing = last_header.framing();
    const std::size_t size = last_header.size();
    beast_.reset();
    message = {.begun = true, .framing = framing};
    last_header.repeat(kRequests ? Http1Parser::Reads::kRequests : Http1Parser::Reads::kResponses, input,
                       handler);
    input.remove_prefix(size);
    message.in_body = true;
    message.body_left = framing.has_body ? framing.content_length.value_or(0) : 0;
    handler.on_header_end(framing);
    return read_declared_body(input);
  }

  Progress read_declared_body(std::string_view& input) {
    if (const std::string_view piece = input.substr(0, message.body_left); !piece.empty()) {
      message.body_left -= piece.size();
      handler.on_body(piece);
      input.remove_prefix(piece.size());
    }
    if (message.body_left > 0) return Progress::kNeedMore;
    message.begun = message.in_body = false;
    return Progress::kComplete;
  }

  bool begin(std::string_view& input, bool answers_head) {
    while (input.starts_with("\r\n")) input.remove_prefix(2);  // Some peers add a line end after a body.
    if (input.empty() || input == "\r") return false;
    constexpr std::size_t kCodeEnd = std::string_view("HTTP/1.1 200").size();
    const bool is_status_line =
        !kRequests && input.starts_with(std::string_view("HTTP/").substr(0, input.size()));
    if (is_status_line && input.size() < kCodeEnd + 2) return false;

    message = {.begun = true};
    failure.text.clear();
    beast_.emplace(*this);
    beast_->header_limit(header_limit + 4);  // Ours comes first.
    beast_->body_limit(boost::none);
    if (answers_head) beast_->skip(true);
    may_keep_header_ = !answers_head;
    if (is_status_line && input.substr(kCodeEnd, 2) == "\r\n") {
      // Servers leave out the space before an empty reason, and every client but Beast forgives them.
      may_keep_header_ = false;
      const std::string mended = std::string(input.substr(0, kCodeEnd)) + " \r\n";
      Error error;
      if (beast_->put(boost::asio::buffer(mended), error) == mended.size()) input.remove_prefix(kCodeEnd + 2);
    }
    return true;
  }

  void refuse(Error& error, std::string_view text) {
    error = beast::http::error::bad_value;
    failure = {400, std::string(text)};
  }

  void explain(const Error& error, bool too_long, std::string_view input) {
    if (!too_long) {
      failure = {400, fmt::format("malformed HTTP ({}) at '{}'", error.message(), printable(input, 40))};
    } else if (message.in_body) {
      failure = {400,
                 fmt::format("a chunk line or trailer is over the limit of {}", format_size(header_limit))};
    } else {
      failure = {message.header_size == 0 ? 414 : 431,
                 fmt::format("the header is over the limit of {}", format_size(header_limit))};
    }
  }

  static inline thread_local constinit LastHeader last_header;

  std::optional<Events> beast_;  ///< Empty for a message that repeats the last header.
  bool may_keep_header_ = false;
  std::string_view offered_;
  std::string checked_host_;  ///< A connection's requests nearly always repeat it.
};

}  // namespace

Http1Parser::Http1Parser(Reads reads, Handler& handler, std::uint32_t header_limit) {
  if (reads == Reads::kRequests) {
    impl_ = std::make_unique<Reader<true>>(handler, header_limit);
  } else {
    impl_ = std::make_unique<Reader<false>>(handler, header_limit);
  }
}

}  // namespace hello::http
