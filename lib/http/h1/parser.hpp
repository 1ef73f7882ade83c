#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace hello::http {

/// Reads HTTP/1.x messages, one after another, with Beast's parser. It copies nothing and touches no socket.
///
/// It closes the gaps of Beast 1.81: only a lone `chunked` on HTTP/1.1 frames a request, trailers never
/// count as header fields, folded request headers are refused, and limits hold however the bytes are split.
class Http1Parser {
 public:
  enum class Reads { kRequests, kResponses };

  /// What a header says about its message.
  struct Framing {
    bool http10 = false;
    bool keep_alive = false;
    bool has_body = false;
    bool expects_continue = false;
    bool upgrade = false;  ///< It has an Upgrade header, and Connection names it.
    std::optional<std::uint64_t> content_length;
  };

  /// Views are valid during the call only.
  class Handler {
   public:
    virtual void on_request_line(std::string_view /*method*/, std::string_view /*target*/) {}
    virtual void on_status_line(int /*status*/) {}
    virtual void on_field(std::string_view name, std::string_view value) = 0;
    virtual void on_header_end(const Framing& framing) = 0;
    virtual void on_body(std::string_view piece) = 0;
    virtual void on_trailer(std::string_view /*name*/, std::string_view /*value*/) {}

   protected:
    ~Handler() = default;
  };

  enum class Progress { kNeedMore, kComplete, kFailed };

  struct Failure {
    int status = 400;  ///< What a server answers.
    std::string text;
  };

  /// `header_limit` also bounds a chunk's size line and the trailers.
  Http1Parser(Reads reads, Handler& handler, std::uint32_t header_limit);

  /// Reads from the front of `input` up to the end of one message at most, and removes what it used. What it
  /// leaves when it needs more must come again. `answers_head` says that a response starting here has no
  /// body.
  Progress parse(std::string_view& input, bool answers_head = false) {
    return impl_->parse(input, answers_head);
  }

  bool in_message() const { return impl_->message.begun; }
  bool in_body() const { return impl_->message.in_body; }
  /// Whether the message now being read ends when the connection does.
  bool ends_at_eof() const { return in_body() && impl_->message.ends_at_eof; }
  /// Of the declared length; 0 if there is none.
  std::uint64_t body_bytes_left() const { return impl_->message.body_left; }

  /// After kFailed, when nothing more can be read from the connection.
  const Failure& failure() const { return impl_->failure; }

  /// What is known of the message being read, apart from Beast's own state.
  struct Impl {
    Impl(Handler& message_handler, std::uint32_t limit) : handler(message_handler), header_limit(limit) {}
    virtual ~Impl() = default;
    virtual Progress parse(std::string_view& input, bool answers_head) = 0;

    struct Message {
      bool begun = false;
      bool in_body = false;
      bool ends_at_eof = false;
      std::size_t header_size = 0;
      std::uint64_t body_left = 0;
      std::uint64_t chunk_left = 0;
      int hosts = 0;
      int codings = 0;
      bool only_chunked = false;
      Framing framing;
    };

    Handler& handler;
    const std::uint32_t header_limit;
    Message message;
    Failure failure;
  };

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace hello::http
