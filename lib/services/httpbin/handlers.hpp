#pragma once

#include "services/httpbin/call.hpp"

// One function for each of httpbin's routes that does more than `reflect`. httpbin.cpp gives them their
// paths.

namespace hello::server::httpbin {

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
