#include "workloads/script/raw_request.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"

// Not `Http1Parser`: that refuses much of what wrk sends, and would cost more than the script's own work.

namespace hello::load::script {
namespace {

/// Reads lines that end in CRLF or LF, and counted bytes between them.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : bytes_(bytes) {}

  std::size_t position() const { return position_; }
  bool at_end() const { return position_ == bytes_.size(); }
  std::string_view since(std::size_t start) const { return bytes_.substr(start, position_ - start); }

  void skip_line_ends() {
    while (!at_end() && (bytes_[position_] == '\r' || bytes_[position_] == '\n')) ++position_;
  }

  /// `if_missing` is the error if no whole line is left.
  std::string_view take_line(std::string_view if_missing) {
    line_start_ = position_;
    const std::size_t end = bytes_.find('\n', position_);
    if (end == std::string_view::npos) refuse(if_missing);
    position_ = end + 1;
    const std::size_t size = end - line_start_;
    return {bytes_.data() + line_start_, size > 0 && bytes_[end - 1] == '\r' ? size - 1 : size};
  }

  std::string_view take_bytes(std::size_t size) {
    line_start_ = position_;
    const std::size_t left = bytes_.size() - position_;
    if (size > left) refuse(fmt::format("{} bytes of body are declared, but only {} follow", size, left));
    position_ += size;
    return since(line_start_);
  }

  [[noreturn]] void refuse(std::string_view why) const {
    const auto line = 1 + std::ranges::count(bytes_.substr(0, line_start_), '\n');
    throw InvalidRequest(fmt::format("at its line {}, {}", line, why));
  }

 private:
  std::string_view bytes_;
  std::size_t position_ = 0;
  std::size_t line_start_ = 0;
};

constexpr std::string_view kUnendedHeader = "the header does not end with a blank line";

void read_request_line(Cursor& cursor, RawRequest& request, bool is_first) {
  const std::string_view why = is_first ? "there is no request line like 'GET / HTTP/1.1'"
                                        : "bytes follow the request; is its Content-Length too small, or "
                                          "does a header's value end in a line break?";
  std::string_view line = cursor.take_line(why);
  request.method = take_until(line, ' ');
  const std::size_t blank = line.rfind(' ');
  if (blank == std::string_view::npos || blank == 0 || !line.substr(blank).starts_with(" HTTP/") ||
      (request.method != "GET" && !http::is_token(request.method))) {
    cursor.refuse(why);
  }
  request.target = line.substr(0, blank);
}

void read_header(Cursor& cursor, RawRequest& request) {
  bool has_length = false;
  for (std::string_view line; !(line = cursor.take_line(kUnendedHeader)).empty();) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) {
      if (line.front() == ' ' || line.front() == '\t') continue;  // A folded value.
      cursor.refuse("a header has no colon; does the value before it hold a line break?");
    }
    const std::string_view name = line.substr(0, colon);
    const std::string_view value = line.substr(colon + 1);
    if (iequals(name, "Host")) {
      request.has_host = true;
    } else if (iequals(name, "Content-Length")) {
      const std::optional<std::uint64_t> length = to_unsigned(trim(value));
      if (!length) cursor.refuse("Content-Length is not a number");
      if (has_length && *length != request.content_length) cursor.refuse("two Content-Length headers differ");
      has_length = true;
      request.content_length = *length;
    } else if (iequals(name, "Transfer-Encoding")) {
      request.is_chunked = iequals(trim(value.substr(value.rfind(',') + 1)), "chunked");
    } else if (iequals(name, "Connection")) {
      request.closes_connection = iequals(trim(value), "close");
    }
  }
}

/// Appends the chunks' data to `decoded`, unless that is null.
void read_chunks(Cursor& cursor, std::string* decoded) {
  constexpr std::string_view kNotChunked = "Transfer-Encoding says chunked, but the body is not in chunks";
  for (;;) {
    const std::string_view line = cursor.take_line(kNotChunked);
    std::size_t size = 0;
    if (std::from_chars(line.data(), line.data() + line.size(), size, 16).ec != std::errc())
      cursor.refuse(kNotChunked);
    if (size == 0) break;
    const std::string_view data = cursor.take_bytes(size);
    if (decoded != nullptr) decoded->append(data);
    if (!cursor.take_line(kNotChunked).empty()) cursor.refuse(kNotChunked);
  }
  while (!cursor.take_line("the last chunk is not followed by a blank line").empty()) continue;
}

template <typename Visit>
void for_each_field(const RawRequest& request, const Visit& visit) {
  Cursor cursor(request.head);
  cursor.skip_line_ends();
  cursor.take_line(kUnendedHeader);
  for (std::string_view line; !(line = cursor.take_line(kUnendedHeader)).empty();) {
    const std::string_view name = take_until(line, ':');
    visit(name, trim(line), cursor);
  }
}

}  // namespace

void split_requests(std::string_view bytes, std::vector<RawRequest>& requests) {
  requests.clear();
  Cursor cursor(bytes);
  do {
    RawRequest& request = requests.emplace_back();
    const std::size_t start = cursor.position();
    cursor.skip_line_ends();
    read_request_line(cursor, request, requests.size() == 1);
    read_header(cursor, request);
    request.head = cursor.since(start);
    if (request.is_chunked) {
      read_chunks(cursor, nullptr);
    } else {
      cursor.take_bytes(request.content_length);
    }
    cursor.skip_line_ends();
    request.body = cursor.since(start + request.head.size());
  } while (!cursor.at_end());
}

http::Headers fields_of(const RawRequest& request) {
  http::Headers fields;
  for_each_field(request, [&](std::string_view name, std::string_view value, const Cursor&) {
    fields.add(name, value);
  });
  return fields;
}

void send_unchanged(const RawRequest& raw, http::ClientRequest& request) {
  if (request.method != raw.method) request.method = raw.method;
  request.target = raw.target.substr(http::origin_in(raw.target).size());
  request.raw_head = raw.head;
  request.closes_connection = raw.closes_connection;
  request.body = http::Body(raw.body);
}

void translate(const RawRequest& raw, const http::Url& url, http::ClientRequest& request,
               std::string& storage) {
  const std::string_view origin = http::origin_in(raw.target);
  const std::string_view path = raw.target.substr(origin.size());
  request.method = raw.method;
  // Behind a proxy's `http://host`, anything but a slash would become part of the host.
  request.target = path.starts_with('/') || (path == "*" && request.is("OPTIONS")) ? "" : "/";
  if (std::ranges::all_of(path, [](char c) { return c > ' ' && c < 0x7f; })) {
    request.target += path;
  } else {
    request.target += http::escaped_target(path);
  }

  request.headers.clear();
  const auto add_field = [&](std::string_view name, std::string_view value, const Cursor& cursor) {
    if (!http::is_token(name) || !http::is_field_value(value))
      cursor.refuse("a header is folded, or holds a character that HTTP forbids there");
    if (iequals(name, "Content-Length") || iequals(name, "Transfer-Encoding")) return;
    if (iequals(name, "Connection") && raw.closes_connection) return;
    // The authority of a whole URL takes the place of Host (RFC 9112, 3.2.2).
    if (origin.empty() || !iequals(name, "Host")) request.headers.add(name, value);
  };
  if (!origin.empty()) {
    const std::string_view authority = origin.substr(origin.find_last_of("/@") + 1);
    if (!http::is_field_value(authority)) throw InvalidRequest("its URL holds a control character");
    request.headers.add("Host", authority);
  } else if (!raw.has_host) {
    request.headers.add("Host", url.authority());
  }
  for_each_field(raw, add_field);
  request.closes_connection = raw.closes_connection;

  request.framing = raw.is_chunked ? http::BodyFraming::kChunked : http::BodyFraming::kUsual;
  request.body = http::Body(raw.body.substr(0, raw.content_length));
  if (!raw.is_chunked) return;
  storage.clear();
  Cursor chunks(raw.body);
  read_chunks(chunks, &storage);
  request.body = http::Body(storage);
}

}  // namespace hello::load::script
