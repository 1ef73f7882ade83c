#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "http/client/call.hpp"
#include "http/url.hpp"

namespace hello::load::script {

/// One HTTP/1 request, as views of the bytes that a script wrote.
struct RawRequest {
  std::string_view method;
  std::string_view target;
  std::string_view head;  ///< The request line and the header, with the blank line.
  std::string_view body;  ///< As it goes over the wire: with its chunk sizes, and any line ends after it.
  std::size_t content_length = 0;
  bool is_chunked = false;
  bool has_host = false;
  bool closes_connection = false;

  std::string_view bytes() const { return {head.data(), head.size() + body.size()}; }
};

/// Says at which line of the bytes, and why. It quotes none of them, since they may hold a token.
struct InvalidRequest : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Replaces `requests` with those that `bytes` holds, of which there is at least one. It checks only what is
/// needed to tell where each ends, so that a script can send a request that the server should refuse. Throws
/// an InvalidRequest.
void split_requests(std::string_view bytes, std::vector<RawRequest>& requests);

/// The fields of the header, unchecked.
http::Headers fields_of(const RawRequest& request);

/// Makes `request` send exactly the bytes of `raw`, over HTTP/1.1.
void send_unchanged(const RawRequest& raw, http::ClientRequest& request);

/// Makes `request` say what `raw` says, in either version of HTTP. Its Host is `url`'s unless `raw` names
/// one. A chunked body is decoded into `storage`. Throws an InvalidRequest.
void translate(const RawRequest& raw, const http::Url& url, http::ClientRequest& request,
               std::string& storage);

/// What one call of `request` returned: one request, or several joined. Reusing one allocates nothing.
struct Batch {
  struct Entry {
    http::ClientRequest request;
    std::string_view step;  ///< Empty if the script named none.
    std::string decoded_body;
  };

  Batch() = default;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  std::size_t size() const { return raw.size(); }

  std::string bytes;
  std::vector<RawRequest> raw;  ///< Views of `bytes`.
  std::vector<Entry> entries;   ///< One for each of `raw`, and perhaps spare ones.
  std::size_t in_flight = 0;
};

}  // namespace hello::load::script
