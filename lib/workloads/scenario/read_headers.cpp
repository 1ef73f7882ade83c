#include "workloads/scenario/reader.hpp"

#include "base/text.hpp"

namespace hello::load::scenario {
namespace {

void add_header(Reader& reader, const Node& field, const std::string& name, std::string_view value) {
  const Place place = iequals(name, "Cookie") ? Place::kCookie : Place::kHeader;
  reader.step().headers.push_back({name, reader.compile(field, value, place)});
}

/// An empty User-Agent asks for none. Keeping a connection is HTTP/1.1's default, which --nokeep_alive
/// overrides.
bool is_left_out(std::string_view name, std::string_view value) {
  return (iequals(name, "User-Agent") && value.empty()) ||
         (iequals(name, "Connection") && iequals(value, "keep-alive"));
}

/// Checks `:scheme` and `:path` against the step's `path` or `url`, as that is written.
void check_url(const Reader& reader, const Node& step, const http::HeaderClaims& claims) {
  if (!claims.scheme && !claims.path) return;
  const std::string written(trim(step.at_most_one_of({"path", "url"})->text()));
  const bool tls = reader.context.url.tls;
  if (written.starts_with('/') && !written.starts_with("//")) return claims.check_url(tls, written);
  if (written.find("${") != std::string::npos || written.find("//") == std::string::npos)
    return claims.check_url(tls, std::nullopt);
  const http::Url url = http::resolve_url(reader.context.url, written);
  claims.check_url(url.tls, url.target);
}

}  // namespace

OwnHeaders read_headers(Reader& reader, const Node& step) {
  OwnHeaders own;
  const std::optional<Node> headers = step.find("headers");
  if (!headers) return own;
  for (const Node& field : headers->members()) {
    const std::string& name = field.name();
    const std::string value = field.text();
    if (!http::is_pasted_header_name(name)) field.refuse("write a header's name without spaces or a colon");
    if (!http::is_field_value(value)) field.refuse("remove the line break or control character");
    if (own.written.find(name)) field.refuse("this header is given twice; keep one");
    own.written.add(name, value);
    const auto sent = field.blame([&] { return own.claims.take(name, trim(value)); });
    if (sent && !is_left_out(name, *sent)) add_header(reader, field, name, *sent);
  }
  if (const auto& authority = own.claims.authority) {
    if (const auto host = own.written.find("Host")) {
      if (!iequals(trim(*host), *authority))
        headers->refuse(":authority and Host contradict each other: give one");
    } else {
      own.written.add("Host", *authority);
      add_header(reader, *headers, "Host", *authority);
    }
  }
  return own;
}

void follow_claims(Reader& reader, const Node& step, const http::HeaderClaims& claims) {
  Step& read = reader.step();
  read.framing = claims.chunked || claims.content_length ? claims.framing() : reader.common.framing;
  read.closes_connection = claims.close;
  const std::optional<Node> headers = step.find("headers");
  if (!headers) return;
  headers->blame([&] {
    if (claims.method) read.method = claims.choose_method(step.find("method") ? read.method : "");
    std::string unused;
    claims.check_length(read.body.is_fixed() ? std::optional(read.body.render({}, unused).size())
                                             : std::nullopt);
    check_url(reader, step, claims);
  });
}

}  // namespace hello::load::scenario
