#pragma once

#include <nghttp2/nghttp2.h>

#include <boost/intrusive/list.hpp>
#include <memory>
#include <string_view>
#include <vector>

#include "http/body_stream.hpp"
#include "net/transport.hpp"

namespace hello::http {

/// An nghttp2 session joined to a transport: what the server's and the client's HTTP/2 codecs have in common.
class Http2Session {
 public:
  Http2Session(const Http2Session&) = delete;
  Http2Session& operator=(const Http2Session&) = delete;

 protected:
  enum class Side { kServer, kClient };

  /// A codec's state for each of its open streams, oldest first. The state of a closed stream is reused, so
  /// steady traffic allocates nothing. `Stream` derives from `boost::intrusive::list_base_hook<>`.
  template <typename Stream>
  class StreamList {
   public:
    Stream& add() {
      if (spare_.empty()) spare_.push_back(*storage_.emplace_back(std::make_unique<Stream>()));
      Stream& stream = spare_.back();
      spare_.pop_back();
      stream = {};
      open_.push_back(stream);
      return stream;
    }
    /// The stream's state stays readable until the next `add`.
    void remove(Stream& stream) { spare_.splice(spare_.end(), open_, open_.iterator_to(stream)); }

    bool empty() const { return open_.empty(); }
    auto begin() { return open_.begin(); }
    auto end() { return open_.end(); }
    auto begin() const { return open_.begin(); }
    auto end() const { return open_.end(); }

   private:
    std::vector<std::unique_ptr<Stream>> storage_;
    boost::intrusive::list<Stream> open_;
    boost::intrusive::list<Stream> spare_;
  };

  Http2Session(Side side, net::Transport& transport, std::vector<nghttp2_settings_entry> settings);
  virtual ~Http2Session();

  /// A block of header or trailer fields begins.
  virtual void on_fields_begin(const nghttp2_frame& frame) = 0;
  /// Returning false resets the stream.
  virtual bool on_field(const nghttp2_frame& frame, std::string_view name, std::string_view value) = 0;
  virtual void on_data(std::int32_t id, std::string_view piece) = 0;
  virtual void on_frame_received(const nghttp2_frame& frame) = 0;
  virtual void on_frame_sent(const nghttp2_frame& frame) = 0;
  virtual void on_stream_close(std::int32_t id, std::uint32_t error_code) = 0;

  nghttp2_session* session() const { return session_; }

  template <typename Stream>
  Stream* find_stream(std::int32_t id) const {
    return static_cast<Stream*>(nghttp2_session_get_stream_user_data(session_, id));
  }

  /// Sends the first SETTINGS frame with `value` for the setting `id`, though nghttp2 goes on enforcing the
  /// value that the constructor was given. Call it before any other frame is written.
  void announce_instead(std::int32_t id, std::uint32_t value);

  /// Returns 0, or nghttp2's code for an error that ends the connection.
  int read_frames(std::string_view bytes);

  /// Writes and flushes frames until there are none or the transport is congested. Must not be called from
  /// inside one of the callbacks above.
  void write_frames();

  /// Whether both sides are done with the session.
  bool finished() const;

  void reset_stream(std::int32_t id, std::uint32_t error_code);

  /// `body` must last until its stream is closed or reset. After writing to a streamed body, call
  /// `nghttp2_session_resume_data`.
  static nghttp2_data_provider provider_for(OutgoingBody& body);
  static nghttp2_nv field(std::string_view name, std::string_view value, std::uint8_t flags = 0) {
    return {as_bytes(name), as_bytes(value), name.size(), value.size(), flags};
  }
  /// For a name that is a string literal in lower case, which saves a copy.
  static nghttp2_nv known_field(std::string_view name, std::string_view value) {
    return field(name, value, NGHTTP2_NV_FLAG_NO_COPY_NAME);
  }
  /// The same, for a value that lasts until the stream is closed or reset, and need not be copied either.
  static nghttp2_nv lasting_field(std::string_view name, std::string_view value) {
    return field(name, value, NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE);
  }
  /// Room for `count` fields, valid until the next call.
  nghttp2_nv* field_space(std::size_t count) {
    if (fields_.size() < count) fields_.resize(count);
    return fields_.data();
  }
  static bool ends_stream(const nghttp2_frame& frame);

 private:
  static std::uint8_t* as_bytes(std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  }
  static nghttp2_session_callbacks* callbacks();
  /// Queues the trailers that end a stream, and returns the flag that keeps its last DATA frame from doing
  /// so.
  std::uint32_t submit_trailers(std::int32_t id, const Headers& trailers);
  static ssize_t read_streamed_body(nghttp2_session* session, std::int32_t id, std::uint8_t* out,
                                    std::size_t room, std::uint32_t* flags, nghttp2_data_source* source,
                                    void* owner);

  net::Transport& frames_out_;
  nghttp2_session* session_ = nullptr;
  std::vector<nghttp2_nv> fields_;
  bool broken_ = false;
};

/// The allocator for nghttp2's sessions. nghttp2 allocates several small blocks for each stream, and glibc
/// keeps only seven of a size at hand, so this keeps more of them for each thread.
nghttp2_mem* session_memory();

}  // namespace hello::http
