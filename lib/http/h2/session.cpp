#include "http/h2/session.hpp"

#include <new>

// Only an nghttp2 that limits CONTINUATION frames has this function, and its version number does not tell.
extern "C" [[gnu::weak]] void nghttp2_option_set_max_continuations(nghttp2_option*, std::size_t);

namespace hello::http {
namespace {

constexpr std::size_t kFrameHeaderSize = 9;

/// So large that flow control never slows a peer on a long link. Memory is bounded by other means.
constexpr std::int32_t kWindowSize = 1 << 30;

/// nghttp2's own limit of 8 ends the connection before a header reaches the limits that we state.
constexpr std::size_t kMaxContinuationFrames = 128;

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

Http2Session& owner_of(void* user_data) {
  return *static_cast<Http2Session*>(user_data);
}

}  // namespace

nghttp2_session_callbacks* Http2Session::callbacks() {
  using Session = nghttp2_session;
  using Frame = nghttp2_frame;
  using Byte = std::uint8_t;
  nghttp2_session_callbacks* all = nullptr;
  if (nghttp2_session_callbacks_new(&all) != 0) throw std::bad_alloc();
  nghttp2_session_callbacks_set_on_begin_headers_callback(all, [](Session*, const Frame* frame, void* owner) {
    owner_of(owner).on_fields_begin(*frame);
    return 0;
  });
  nghttp2_session_callbacks_set_on_header_callback(
      all,
      [](Session*, const Frame* frame, const Byte* name, std::size_t name_size, const Byte* value,
         std::size_t value_size, Byte, void* owner) -> int {
        const bool go_on =
            owner_of(owner).on_field(*frame, as_text(name, name_size), as_text(value, value_size));
        return go_on ? 0 : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
      });
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
      all, [](Session*, Byte, std::int32_t id, const Byte* bytes, std::size_t size, void* owner) {
        owner_of(owner).on_data(id, as_text(bytes, size));
        return 0;
      });
  nghttp2_session_callbacks_set_on_frame_recv_callback(all, [](Session*, const Frame* frame, void* owner) {
    owner_of(owner).on_frame_received(*frame);
    return 0;
  });
  nghttp2_session_callbacks_set_on_frame_send_callback(all, [](Session*, const Frame* frame, void* owner) {
    owner_of(owner).on_frame_sent(*frame);
    return 0;
  });
  nghttp2_session_callbacks_set_on_stream_close_callback(
      all, [](Session*, std::int32_t id, std::uint32_t error_code, void* owner) {
        owner_of(owner).on_stream_close(id, error_code);
        return 0;
      });
  nghttp2_session_callbacks_set_send_data_callback(
      all,
      [](Session*, Frame*, const Byte* header, std::size_t size, nghttp2_data_source* source,
         void* owner) -> int {
        OutgoingBody& body = *static_cast<OutgoingBody*>(source->ptr);
        net::Buffer& output = owner_of(owner).frames_out_.output();
        output.append(as_text(header, kFrameHeaderSize));
        for (const std::uint64_t end = body.sent + size; body.sent < end;) {
          const std::string_view piece = body.whole.piece(body.sent).substr(0, end - body.sent);
          output.append(piece);
          body.sent += piece.size();
        }
        return output.size() >= net::Transport::kFullOutput ? NGHTTP2_ERR_PAUSE : 0;
      });
  return all;
}

Http2Session::Http2Session(Side side, net::Transport& transport, std::vector<nghttp2_settings_entry> settings)
    : frames_out_(transport) {
  static const nghttp2_session_callbacks* const kCallbacks = callbacks();
  nghttp2_option* options = nullptr;
  if (nghttp2_option_new(&options) != 0) throw std::bad_alloc();
  nghttp2_option_set_no_closed_streams(options, 1);
  // It is for the peer to refuse a long header. By default nghttp2 silently holds back one over 64 KiB.
  nghttp2_option_set_max_send_header_block_length(options, std::size_t{1} << 30);
  if (&nghttp2_option_set_max_continuations != nullptr)
    nghttp2_option_set_max_continuations(options, kMaxContinuationFrames);
  const int error = (side == Side::kServer ? nghttp2_session_server_new3 : nghttp2_session_client_new3)(
      &session_, kCallbacks, this, options, session_memory());
  nghttp2_option_del(options);
  if (error != 0) throw std::bad_alloc();
  settings.push_back({NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kWindowSize});
  nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, kWindowSize);
}

Http2Session::~Http2Session() {
  nghttp2_session_del(session_);
}

void Http2Session::announce_instead(std::int32_t id, std::uint32_t value) {
  const std::uint8_t* bytes = nullptr;
  const ssize_t size = nghttp2_session_mem_send(session_, &bytes);
  if (size <= 0) throw std::bad_alloc();
  std::string frame(as_text(bytes, size));
  constexpr std::size_t kEntrySize = 6;
  const nghttp2_settings_entry entry{id, value};
  for (std::size_t at = kFrameHeaderSize; at + kEntrySize <= frame.size(); at += kEntrySize) {
    if (frame[at + 1] == id) nghttp2_pack_settings_payload(as_bytes(frame) + at, kEntrySize, &entry, 1);
  }
  frames_out_.output().append(frame);
}

int Http2Session::read_frames(std::string_view bytes) {
  const ssize_t result = nghttp2_session_mem_recv(session_, as_bytes(bytes), bytes.size());
  if (result >= 0) return 0;
  broken_ = true;
  return static_cast<int>(result);
}

void Http2Session::write_frames() {
  while (!broken_ && frames_out_.is_open() && !frames_out_.congested()) {
    const std::uint8_t* bytes = nullptr;
    const ssize_t size = nghttp2_session_mem_send(session_, &bytes);
    broken_ = size < 0;
    if (size > 0) frames_out_.output().append(as_text(bytes, size));
    if (frames_out_.output().size() >= net::Transport::kFullOutput) {
      frames_out_.flush();
    } else if (size <= 0) {
      break;
    }
  }
  frames_out_.flush_soon();
}

bool Http2Session::finished() const {
  return broken_ || (nghttp2_session_want_read(session_) == 0 && nghttp2_session_want_write(session_) == 0);
}

void Http2Session::reset_stream(std::int32_t id, std::uint32_t error_code) {
  nghttp2_submit_rst_stream(session_, NGHTTP2_FLAG_NONE, id, error_code);
}

nghttp2_data_provider Http2Session::provider_for(OutgoingBody& body) {
  if (body.stream != nullptr) return {.source = {.ptr = &body}, .read_callback = read_streamed_body};
  // A whole body is only measured here. The send_data callback copies it straight to the transport.
  return {.source = {.ptr = &body},
          .read_callback = [](nghttp2_session*, std::int32_t id, std::uint8_t*, std::size_t room,
                              std::uint32_t* flags, nghttp2_data_source* source, void* owner) {
            const OutgoingBody& outgoing = *static_cast<OutgoingBody*>(source->ptr);
            const std::uint64_t left = outgoing.size - outgoing.sent;
            *flags |=
                NGHTTP2_DATA_FLAG_NO_COPY | (left <= room ? NGHTTP2_DATA_FLAG_EOF : NGHTTP2_DATA_FLAG_NONE);
            if (outgoing.trailers != nullptr && left <= room)
              *flags |= owner_of(owner).submit_trailers(id, *outgoing.trailers);
            return static_cast<ssize_t>(std::min<std::uint64_t>(left, room));
          }};
}

std::uint32_t Http2Session::submit_trailers(std::int32_t id, const Headers& trailers) {
  nghttp2_nv* const fields = field_space(trailers.size());
  for (std::size_t i = 0; i < trailers.size(); ++i) {
    const auto [name, value] = trailers[i];
    // This one ends every good gRPC call, so it is worth not copying.
    fields[i] =
        name == "grpc-status" && value == "0" ? lasting_field("grpc-status", "0") : field(name, value);
  }
  nghttp2_submit_trailer(session_, id, fields, trailers.size());
  return NGHTTP2_DATA_FLAG_NO_END_STREAM;
}

ssize_t Http2Session::read_streamed_body(nghttp2_session*, std::int32_t id, std::uint8_t* out,
                                         std::size_t room, std::uint32_t* flags, nghttp2_data_source* source,
                                         void* owner) {
  OutgoingBody& body = *static_cast<OutgoingBody*>(source->ptr);
  BodyStream& stream = *body.stream;
  const std::size_t size = stream.pending().copy(reinterpret_cast<char*>(out), room);
  stream.consume(size);
  body.sent += size;
  if (!stream.is_finished() || !stream.pending().empty())
    return size == 0 ? ssize_t{NGHTTP2_ERR_DEFERRED} : static_cast<ssize_t>(size);

  *flags |= NGHTTP2_DATA_FLAG_EOF;
  body.stream = nullptr;
  if (stream.trailers().size() > 0) *flags |= owner_of(owner).submit_trailers(id, stream.trailers());
  return static_cast<ssize_t>(size);
}

bool Http2Session::ends_stream(const nghttp2_frame& frame) {
  return (frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA) &&
         (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

}  // namespace hello::http
