#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "http/date.hpp"
#include "services/httpbin/handlers.hpp"
#include "services/httpbin/json_values.hpp"

// The routes that read or set particular headers: cookies, validators, and those that the query names.

namespace hello::server::httpbin {
namespace {

/// httpbin shows these only if the query has `show_env`.
constexpr std::string_view kAnalyticsCookies[] = {"_gauges_unique",
                                                  "_gauges_unique_year",
                                                  "_gauges_unique_month",
                                                  "_gauges_unique_day",
                                                  "_gauges_unique_hour",
                                                  "__utmz",
                                                  "__utma",
                                                  "__utmb"};

/// Whether a list of entity tags has `tag` or `*`. Quotes and the mark of a weak tag do not count.
bool lists_tag(std::string_view list, std::string_view tag) {
  return std::ranges::any_of(split(list, ','), [&](std::string_view item) {
    if (item.starts_with("W/")) item.remove_prefix(2);
    if (item.starts_with('"')) item.remove_prefix(1);
    item = item.substr(0, item.find('"'));
    return item == tag || item == "*";
  });
}

/// JSON with each `<` escaped, so that it holds no markup under any Content-Type.
std::string without_markup(std::string_view json) {
  std::string escaped;
  for (const char& c : json) escaped += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return escaped;
}

}  // namespace

void user_agent(Call& call) {
  std::string& out = call.response.storage;
  if (const auto agent = call.request.headers.find("User-Agent")) {
    out += R"({"user-agent":")";
    append_latin1(out, *agent);
    out += "\"}\n";
  } else {
    out += "{\"user-agent\":null}\n";
  }
  call.send_json();
}

void uuid(Call& call) {
  const std::uint64_t high = call.workspace.unique.next();
  const std::uint64_t low = call.workspace.unique.next();
  // Version 4, and the variant of RFC 9562.
  fmt::format_to(std::back_inserter(call.response.storage),
                 "{{\"uuid\":\"{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}\"}}\n", high >> 32, high >> 16 & 0xffff,
                 high & 0xfff, 0x8000 | low >> 50, low & 0xffff'ffff'ffff);
  call.send_json();
}

void response_headers(Call& call) {
  for (const Fields::Field& arg : call.args) {
    if (is_connection_field(arg.name))
      throw UsageError(
          fmt::format("{} cannot be set, since it follows from the body and the connection", arg.name));
    call.add_header(arg.name, arg.value);
  }
  // The caller may have asked for the Content-Type of a page.
  call.response.headers.add("Content-Security-Policy", "sandbox");
  // The body states its own length, so it is written until that holds.
  Fields& listed = call.workspace.fields;
  std::string& out = call.response.storage;
  for (std::string length; length != std::to_string(out.size());) {
    length = std::to_string(out.size());
    listed.clear();
    listed.add("Content-Length", length);
    listed.add("Content-Type", "application/json");
    for (const Fields::Field& arg : call.args) listed.add(arg.name, arg.value);
    std::string json;
    append_fields(json, listed);
    out = without_markup(json) + '\n';
  }
  call.send_json();
}

void cookies(Call& call) {
  Fields& sent = call.workspace.fields;
  sent.read_cookies(call.request.headers);
  sent.sort_by_name();
  const bool shows_all = call.args.find("show_env").has_value();
  std::string& out = call.response.storage;
  out += R"({"cookies":{)";
  std::string_view previous;
  for (const Fields::Field& cookie : sent) {
    if (std::exchange(previous, cookie.name) == cookie.name) continue;
    if (!shows_all && is_among(kAnalyticsCookies, cookie.name)) continue;
    append_string(out, cookie.name);
    out += ':';
    append_string(out, cookie.value);
    out += ',';
  }
  close_json(out, '}');
  out += "}\n";
  call.send_json();
}

void set_cookie(Call& call) {
  call.set_cookie(call.segments[0], call.segments[1], call.workspace.tls);
  call.redirect("/cookies");
}

void set_cookies(Call& call) {
  for (const Fields::Field& arg : call.args) {
    // Of a name that repeats, httpbin sets the first value.
    if (call.args.find(arg.name)->data() == arg.value.data())
      call.set_cookie(arg.name, arg.value, call.workspace.tls);
  }
  call.redirect("/cookies");
}

void delete_cookies(Call& call) {
  for (const Fields::Field& arg : call.args) {
    if (!http::is_token(arg.name))
      throw UsageError(fmt::format("'{}' cannot be a cookie's name", printable(arg.name, 60)));
    call.add_header("Set-Cookie",
                    fmt::format("{}=; Expires=Thu, 01 Jan 1970 00:00:00 GMT; Max-Age=0; Path=/", arg.name));
  }
  call.redirect("/cookies");
}

void cache(Call& call) {
  const http::Headers& headers = call.request.headers;
  if (headers.find("If-Modified-Since") || headers.find("If-None-Match")) return call.send_status(304);
  reflect(call, kLikeGet);
  call.response.headers.add("Last-Modified", http::current_date());
  call.response.headers.add("ETag", call.random_hex());
}

void cache_for(Call& call) {
  call.response.headers.add("Cache-Control", fmt::format("public, max-age={}", call.whole_segment(0)));
  reflect(call, kLikeGet);
}

void etag(Call& call) {
  const std::string& tag = call.segments[0];
  const std::string none_match = call.request.headers.joined("If-None-Match");
  const std::string match = call.request.headers.joined("If-Match");
  if (none_match.empty() && !match.empty() && !lists_tag(match, tag)) return call.send_status(412);
  call.add_header("ETag", tag);
  if (lists_tag(none_match, tag)) return call.send_status(304);
  reflect(call, kLikeGet);
}

}  // namespace hello::server::httpbin
