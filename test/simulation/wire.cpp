#include "wire.hpp"

#include <nghttp2/nghttp2.h>

#include <map>
#include <stdexcept>

namespace hello::simulation {
namespace {

std::string big_endian(std::size_t value, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(value >> (8 * size));
  return bytes;
}

std::uint32_t read_big_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<std::uint8_t>(byte);
  return value;
}

std::string frame(int type, int flags, std::uint32_t stream, const std::string& payload) {
  return big_endian(payload.size(), 3) + big_endian(type, 1) + big_endian(flags, 1) + big_endian(stream, 4) +
         payload;
}

class Http1Wire final : public Wire {
 public:
  std::vector<Request> read(std::string_view bytes) override {
    constexpr std::string_view kLength = "Content-Length: ";
    constexpr std::size_t kNone = std::string::npos;
    input_ += bytes;
    std::vector<Request> requests;
    for (std::size_t end = 0; (end = input_.find("\r\n\r\n")) != kNone;) {
      const std::string head = input_.substr(0, end);
      const std::size_t length = head.find(kLength);
      const std::size_t size = length == kNone ? 0 : std::stoul(head.substr(length + kLength.size()));
      if (input_.size() < end + 4 + size) break;
      requests.push_back(
          {0, std::stoull(head.substr(head.find('/') + 1)), size, head.find("Connection: close") != kNone});
      input_.erase(0, end + 4 + size);
    }
    return requests;
  }

  std::string head(std::uint32_t, int status, std::size_t body_size, bool closes) const override {
    return "HTTP/1.1 " + std::to_string(status) + " \r\nContent-Length: " + std::to_string(body_size) +
           (closes ? "\r\nConnection: close\r\n\r\n" : "\r\n\r\n");
  }

  std::string body(std::uint32_t, std::size_t size) const override { return std::string(size, 'x'); }

 private:
  std::string input_;
};

class Http2Wire final : public Wire {
 public:
  Http2Wire() { nghttp2_hd_inflate_new(&inflater_); }
  ~Http2Wire() override { nghttp2_hd_inflate_del(inflater_); }

  std::vector<Request> read(std::string_view bytes) override {
    constexpr std::size_t kHeaderSize = 9;
    input_ += bytes;
    if (input_.starts_with(NGHTTP2_CLIENT_MAGIC)) input_.erase(0, NGHTTP2_CLIENT_MAGIC_LEN);
    std::vector<Request> requests;
    while (input_.size() >= kHeaderSize) {
      const std::string_view input = input_;
      const std::size_t size = read_big_endian(input.substr(0, 3));
      if (input.size() < kHeaderSize + size) break;
      const char type = input[3];
      const std::uint32_t stream = read_big_endian(input.substr(5, 4));
      if (type == NGHTTP2_HEADERS) begun_[stream] = {stream, number_in(input.substr(kHeaderSize, size))};
      if (type == NGHTTP2_DATA) begun_[stream].body_size += size;
      if ((type == NGHTTP2_HEADERS || type == NGHTTP2_DATA) && (input[4] & NGHTTP2_FLAG_END_STREAM) != 0)
        requests.push_back(begun_.extract(stream).mapped());
      input_.erase(0, kHeaderSize + size);
    }
    return requests;
  }

  std::string head(std::uint32_t stream, int status, std::size_t, bool) const override {
    // In HPACK: the name at index 8, which is `:status`, and a value of three bytes.
    return frame(NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, stream, "\x08\x03" + std::to_string(status));
  }

  std::string body(std::uint32_t stream, std::size_t size) const override {
    return frame(NGHTTP2_DATA, NGHTTP2_FLAG_END_STREAM, stream, std::string(size, 'x'));
  }

 private:
  std::uint64_t number_in(std::string_view block) {
    const auto text = [](const std::uint8_t* bytes, std::size_t size) {
      return std::string(bytes, bytes + size);
    };
    std::uint64_t number = 0;
    for (int flags = 0; (flags & NGHTTP2_HD_INFLATE_FINAL) == 0;) {
      nghttp2_nv field;
      const ssize_t used = nghttp2_hd_inflate_hd2(
          inflater_, &field, &flags, reinterpret_cast<const std::uint8_t*>(block.data()), block.size(), 1);
      if (used < 0) throw std::runtime_error("the generator sent a header that HPACK cannot read");
      block.remove_prefix(used);
      if ((flags & NGHTTP2_HD_INFLATE_EMIT) != 0 && text(field.name, field.namelen) == ":path")
        number = std::stoull(text(field.value, field.valuelen).substr(1));
    }
    nghttp2_hd_inflate_end_headers(inflater_);
    return number;
  }

  nghttp2_hd_inflater* inflater_ = nullptr;
  std::string input_;
  std::map<std::uint32_t, Request> begun_;
};

}  // namespace

std::unique_ptr<Wire> make_wire(bool http2) {
  if (http2) return std::make_unique<Http2Wire>();
  return std::make_unique<Http1Wire>();
}

std::string settings_frames(std::uint32_t most_streams) {
  return frame(NGHTTP2_SETTINGS, 0, 0,
               big_endian(NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, 2) + big_endian(most_streams, 4)) +
         frame(NGHTTP2_WINDOW_UPDATE, 0, 0, big_endian(1 << 30, 4));
}

std::string goaway_frame(std::uint32_t last_stream) {
  return frame(NGHTTP2_GOAWAY, 0, 0, big_endian(last_stream, 4) + big_endian(NGHTTP2_NO_ERROR, 4));
}

std::string reset_frame(std::uint32_t stream) {
  return frame(NGHTTP2_RST_STREAM, 0, stream, big_endian(NGHTTP2_INTERNAL_ERROR, 4));
}

}  // namespace hello::simulation
