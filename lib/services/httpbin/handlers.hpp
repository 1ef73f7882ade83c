#pragma once

#include <string_view>

#include "server/fields.hpp"
#include "services/httpbin/call.hpp"

// One function for each of httpbin's routes that does more than `reflect`. httpbin.cpp gives them their
// paths.

namespace hello::server::httpbin {

/// The members that a JSON reply can have about the request.
enum Member : unsigned {
  kArgs = 1,
  kBody = 2,  ///< `data`, `files` and `form`.
  kHeaders = 4,
  kJson = 8,
  kMethod = 16,
  kOrigin = 32,
  kUrl = 64,
  kLikeGet = kArgs | kHeaders | kOrigin | kUrl,
  kLikePost = kLikeGet | kBody | kJson,
};

/// Replies with one line of JSON that has those members. `first` is a further member, with its comma.
void reflect(Call& call, unsigned members, std::string_view first = {});

/// Reads a multipart/form-data body. A part with a file name goes to `files`, and any other to `form`; their
/// values refer to `body`. Throws a UsageError that says what is malformed.
void read_multipart(std::string_view body, std::string_view content_type, Fields& form, Fields& files);

// auth.cpp
void basic_auth(Call& call);
void hidden_basic_auth(Call& call);
void bearer(Call& call);
void digest_auth(Call& call);

// bodies.cpp
void gzip(Call& call);
void deflate(Call& call);
void brotli(Call& call);
void base64(Call& call);
void delay(Call& call);
void drip(Call& call);
void range(Call& call);
void stream(Call& call);
void stream_bytes(Call& call);

// headers.cpp
void user_agent(Call& call);
void uuid(Call& call);
void response_headers(Call& call);
void cookies(Call& call);
void set_cookie(Call& call);
void set_cookies(Call& call);
void delete_cookies(Call& call);
void cache(Call& call);
void cache_for(Call& call);
void etag(Call& call);

// statuses.cpp
void status(Call& call);
void redirect(Call& call);
void relative_redirect(Call& call);
void absolute_redirect(Call& call);
void redirect_to(Call& call);

// samples.cpp
void sample_html(Call& call);
void sample_xml(Call& call);
void sample_json(Call& call);
void sample_utf8(Call& call);
void sample_form(Call& call);
void robots(Call& call);
void deny(Call& call);
void links(Call& call);

}  // namespace hello::server::httpbin
