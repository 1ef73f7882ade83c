#include "http/http2_link.hpp"

#include <new>

namespace hello::http {
namespace {

constexpr std::size_t kFrameHeaderSize = 9;

/// Bodies are taken as they come, and memory is bounded by other means, so windows only must not slow a long
/// link.
constexpr std::int32_t kWindowSize = 1 << 30;

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

std::uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
}

Http2Link& link_of(void* user_data) {
  return *static_cast<Http2Link*>(user_data);
}

}  // namespace

nghttp2_session_callbacks* Http2Link::callbacks() {
  using Session = nghttp2_session;
  using Frame = nghttp2_frame;
  using Byte = std::uint8_t;
  nghttp2_session_callbacks* all = nullptr;
  if (nghttp2_session_callbacks_new(&all) != 0) throw std::bad_alloc();
  nghttp2_session_callbacks_set_on_begin_headers_callback(all, [](Session*, const Frame* frame, void* link) {
    link_of(link).on_header_begin(*frame);
    return 0;
  });
  nghttp2_session_callbacks_set_on_header_callback(
      all,
      [](Session*, const Frame* frame, const Byte* name, std::size_t name_size, const Byte* value,
         std::size_t value_size, Byte, void* link) -> int {
        const bool go_on =
            link_of(link).on_field(*frame, as_text(name, name_size), as_text(value, value_size));
        return go_on ? 0 : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
      });
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
      all, [](Session*, Byte, std::int32_t id, const Byte* bytes, std::size_t size, void* link) {
        link_of(link).on_body(id, as_text(bytes, size));
        return 0;
      });
  nghttp2_session_callbacks_set_on_frame_recv_callback(all, [](Session*, const Frame* frame, void* link) {
    link_of(link).on_frame_received(*frame);
    return 0;
  });
  nghttp2_session_callbacks_set_on_frame_send_callback(all, [](Session*, const Frame* frame, void* link) {
    link_of(link).on_frame_sent(*frame);
    return 0;
  });
  nghttp2_session_callbacks_set_on_stream_close_callback(
      all, [](Session*, std::int32_t id, std::uint32_t error_code, void* link) {
        link_of(link).on_stream_close(id, error_code);
        return 0;
      });
  nghttp2_session_callbacks_set_send_data_callback(
      all,
      [](Session*, Frame*, const Byte* header, std::size_t size, nghttp2_data_source* source,
         void* link) -> int {
        Upload& upload = *static_cast<Upload*>(source->ptr);
        net::Buffer& output = link_of(link).stream_.output();
        output.append(as_text(header, kFrameHeaderSize));
        for (const std::uint64_t end = upload.sent + size; upload.sent < end;) {
          const std::string_view piece = upload.body.piece(upload.sent).substr(0, end - upload.sent);
          output.append(piece);
          upload.sent += piece.size();
        }
        return output.size() >= net::Stream::kFullOutput ? NGHTTP2_ERR_PAUSE : 0;
      });
  return all;
}

Http2Link::Http2Link(Side side, net::Stream& stream, std::vector<nghttp2_settings_entry> settings)
    : stream_(stream) {
  static const nghttp2_session_callbacks* const kCallbacks = callbacks();
  nghttp2_option* options = nullptr;
  if (nghttp2_option_new(&options) != 0) throw std::bad_alloc();
  nghttp2_option_set_no_closed_streams(options, 1);
  const int error = side == Side::kServer ? nghttp2_session_server_new2(&session_, kCallbacks, this, options)
                                          : nghttp2_session_client_new2(&session_, kCallbacks, this, options);
  nghttp2_option_del(options);
  if (error != 0) throw std::bad_alloc();
  settings.push_back({NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kWindowSize});
  nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, kWindowSize);
}

Http2Link::~Http2Link() {
  nghttp2_session_del(session_);
}

int Http2Link::receive(std::string_view bytes) {
  const ssize_t result = nghttp2_session_mem_recv(session_, as_bytes(bytes), bytes.size());
  if (result >= 0) return 0;
  broken_ = true;
  return static_cast<int>(result);
}

void Http2Link::transmit() {
  while (!broken_ && stream_.is_open() && !stream_.congested()) {
    const std::uint8_t* bytes = nullptr;
    const ssize_t size = nghttp2_session_mem_send(session_, &bytes);
    broken_ = size < 0;
    if (size > 0) stream_.output().append(as_text(bytes, size));
    if (stream_.output().size() >= net::Stream::kFullOutput) {
      stream_.flush();
    } else if (size <= 0) {
      break;
    }
  }
  stream_.flush();
}

bool Http2Link::finished() const {
  return broken_ || (nghttp2_session_want_read(session_) == 0 && nghttp2_session_want_write(session_) == 0);
}

void Http2Link::reset_stream(std::int32_t id, std::uint32_t error_code) {
  nghttp2_submit_rst_stream(session_, NGHTTP2_FLAG_NONE, id, error_code);
}

nghttp2_data_provider Http2Link::provider_for(Upload& upload) {
  return {.source = {.ptr = &upload},
          .read_callback = [](nghttp2_session*, std::int32_t, std::uint8_t*, std::size_t room,
                              std::uint32_t* flags, nghttp2_data_source* source, void*) {
            const Upload& state = *static_cast<Upload*>(source->ptr);
            const std::uint64_t left = state.size - state.sent;
            *flags |=
                NGHTTP2_DATA_FLAG_NO_COPY | (left <= room ? NGHTTP2_DATA_FLAG_EOF : NGHTTP2_DATA_FLAG_NONE);
            return static_cast<ssize_t>(std::min<std::uint64_t>(left, room));
          }};
}

nghttp2_nv Http2Link::field(std::string_view name, std::string_view value) {
  return {as_bytes(name), as_bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

nghttp2_nv Http2Link::static_field(std::string_view name, std::string_view value) {
  nghttp2_nv pair = field(name, value);
  pair.flags = NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE;
  return pair;
}

bool Http2Link::ends_stream(const nghttp2_frame& frame) {
  return (frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA) &&
         (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

}  // namespace hello::http
