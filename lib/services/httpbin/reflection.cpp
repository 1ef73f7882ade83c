#include "services/httpbin/handlers.hpp"

#include <array>

#include "base/text.hpp"
#include "services/httpbin/json_values.hpp"

namespace hello::server::httpbin {
namespace {

/// What proxies add. httpbin shows these only if the query has `show_env`.
constexpr std::array<std::string_view, 15> kProxyHeaders = {
    "Connect-Time",         "Total-Route-Time",         "Via",
    "X-Forwarded-For",      "X-Forwarded-Port",         "X-Forwarded-Proto",
    "X-Forwarded-Protocol", "X-Forwarded-Ssl",          "X-Heroku-Dynos-In-Use",
    "X-Heroku-Queue-Depth", "X-Heroku-Queue-Wait-Time", "X-Real-Ip",
    "X-Request-Id",         "X-Request-Start",          "X-Varnish"};

void append_headers(std::string& out, Call& call) {
  Fields& headers = call.workspace.fields;
  headers.read_header(call.request.headers);
  headers.sort_by_name();
  const bool shows_all = call.args.find("show_env").has_value();
  out += '{';
  std::string_view previous;
  for (const Fields::Field& field : headers) {
    if (!shows_all && is_among(kProxyHeaders, field.name)) continue;
    if (field.name == previous) {
      out.resize(out.size() - 2);
      // An HTTP/2 client may send each cookie in a field of its own.
      out += field.name == "Cookie" ? "; " : ",";
    } else {
      out += '"';
      append_latin1(out, field.name);
      out += "\":\"";
    }
    append_latin1(out, field.value);
    out += "\",";
    previous = field.name;
  }
  close_json(out, '}');
}

/// Appends `data`, `files` and `form`. Returns the data, which is empty for a form.
std::string_view append_body(std::string& out, Call& call) {
  const std::string_view body = call.request.body;
  const std::string_view content_type = call.request.headers.find("Content-Type").value_or("");
  const std::string_view type = trim(content_type.substr(0, content_type.find(';')));
  Fields& form = call.workspace.fields;
  Fields& files = call.workspace.files;
  form.clear();
  std::string_view data;
  if (iequals(type, "application/x-www-form-urlencoded")) {
    form.read_urlencoded(body);
  } else if (iequals(type, "multipart/form-data")) {
    read_multipart(body, content_type, form, files);
  } else {
    data = body;
  }
  out += "\"data\":";
  append_data(out, data, "application/octet-stream");
  out += ",\"files\":";
  append_fields(out, files);
  out += ",\"form\":";
  append_fields(out, form);
  out += ',';
  return data;
}

void append_origin(std::string& out, Call& call) {
  const http::Headers& headers = call.request.headers;
  if (!headers.find("X-Forwarded-For")) return append_latin1(out, call.exchange.peer().address);
  append_latin1(out, headers.joined("X-Forwarded-For"));
}

std::string_view scheme(const Call& call) {
  const http::Headers& headers = call.request.headers;
  if (const auto forwarded = headers.find("X-Forwarded-Proto")) return *forwarded;
  if (const auto forwarded = headers.find("X-Forwarded-Protocol")) return *forwarded;
  return call.workspace.tls || headers.find("X-Forwarded-Ssl") == "on" ? "https" : "http";
}

void append_url(std::string& out, const Call& call) {
  append_latin1(out, scheme(call));
  out += "://";
  append_latin1(out, call.request.headers.find("Host").value_or("localhost"));
  append_utf8(out, call.request.path);
  if (call.request.query.empty()) return;
  out += '?';
  append_utf8(out, call.request.query);
}

/// Has the memory budget cover the reply to a large body before it is made.
void reserve_for_body(Call& call) {
  const std::string_view body = call.request.body;
  if (body.size() < 16 * kKiB) return;
  // The body is there once as a string, and once more as `json` or as a decoded form.
  const std::size_t largest = largest_string_size(body) + body.size() + 4 * kKiB;
  call.reserve(largest);
  call.response.storage.reserve(largest);
}

}  // namespace

void reflect(Call& call, unsigned members, std::string_view first) {
  if ((members & kBody) != 0) reserve_for_body(call);
  std::string& out = call.response.storage;
  out += '{';
  out += first;
  if ((members & kArgs) != 0) {
    out += "\"args\":";
    append_fields(out, call.workspace.args);
    out += ',';
  }
  const std::string_view data = (members & kBody) != 0 ? append_body(out, call) : "";
  if ((members & kHeaders) != 0) {
    out += "\"headers\":";
    append_headers(out, call);
    out += ',';
  }
  if ((members & kJson) != 0) {
    out += "\"json\":";
    append_document(out, data);
    out += ',';
  }
  if ((members & kMethod) != 0) {
    out += "\"method\":";
    append_string(out, call.request.method);
    out += ',';
  }
  if ((members & kOrigin) != 0) {
    out += "\"origin\":\"";
    append_origin(out, call);
    out += "\",";
  }
  if ((members & kUrl) != 0) {
    out += "\"url\":\"";
    append_url(out, call);
    out += '"';
  }
  close_json(out, '}');
  out += '\n';
  call.send_json();
}

}  // namespace hello::server::httpbin
