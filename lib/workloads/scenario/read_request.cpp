#include <fmt/format.h>

#include "base/text.hpp"
#include "http/header_claims.hpp"
#include "workloads/scenario/reader.hpp"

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
void check_claimed_url(const Reader& reader, const Node& step, const http::HeaderClaims& claims) {
  if (!claims.scheme && !claims.path) return;
  const std::string written(trim(step.at_most_one_of({"path", "url"})->text()));
  const bool tls = reader.context.url.tls;
  if (written.starts_with('/') && !written.starts_with("//")) return claims.check_url(tls, written);
  if (written.find("${") != std::string::npos || written.find("//") == std::string::npos)
    return claims.check_url(tls, std::nullopt);
  const http::Url url = http::resolve_url(reader.context.url, written);
  claims.check_url(url.tls, url.target);
}

struct OwnHeaders {
  /// As in the file, with `:authority` as Host. They replace those of the command line.
  http::Headers written;
  http::HeaderClaims claims;
};

/// Adds to the current step the headers that are sent as they are written.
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

/// Makes the current step agree with `claims`, or refuses them as false. Call it when the body has been read.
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
    check_claimed_url(reader, step, claims);
  });
}

/// To curl, `@order.json` is that file's content, and here it would be sent as it is.
void refuse_file_name(const Reader& reader, const Node& body) {
  if (!body.text().starts_with('@')) return;
  const std::string name = body.text().substr(1);
  try {
    reader.context.read_file(name);
  } catch (const UsageError&) {
    return;
  }
  body.refuse(fmt::format(
      R"(this would send the file's name; write "body_file": "{0}", or for that text "body": {{"text": "@{0}"}})",
      printable(name)));
}

/// `type` is the Content-Type that the user gave, if any. Returns the one that the body has by default.
std::string read_body(Reader& reader, const Node& body, std::string_view type) {
  if (body.name() == "form") return read_form(reader, body);
  if (body.name() == "multipart") return read_multipart(reader, body);
  if (body.name() == "json") {
    reader.step().body = reader.compile(body, body.value().dump(), Place::kJsonValue);
    return "application/json";
  }
  reader.step().sends_file = body.name() == "body_file";
  if (reader.step().sends_file) {
    reader.step().body = Template::verbatim(reader.read_file(body));
    return "";
  }
  const bool is_spelled_out = body.is_object() && body.value().items.size() == 1 && body.find("text");
  if (!is_spelled_out) refuse_file_name(reader, body);
  const Node text = is_spelled_out ? body.require("text") : body;
  reader.step().body = reader.compile(text, text.text(), place_in_body(type, text.text()));
  return "";
}

}  // namespace

void read_request(Reader& reader, const Node& node) {
  Step& step = reader.step();
  const std::optional<Node> body = node.at_most_one_of({"body", "json", "form", "multipart", "body_file"});
  step.method = body ? "POST" : "GET";
  if (const auto method = node.find("method")) {
    step.method = http::usual_spelling(trim(method->text()));
    if (!http::is_token(step.method)) method->refuse("write a method like GET or POST");
  }
  read_target(reader, node);

  const auto [own, claims] = read_headers(reader, node);
  const http::Headers& common = reader.common.headers;
  const bool is_form = node.find("form") || node.find("multipart");
  if (node.find("multipart") && own.find("Content-Type"))
    node.refuse("leave out Content-Type: a multipart body has its own, which names its boundary");
  for (std::size_t i = 0; i < common.size(); ++i) {
    const auto [name, value] = common[i];
    if (own.find(name) || (is_form && iequals(name, "Content-Type"))) continue;
    step.headers.push_back({std::string(name), Template::verbatim(value), !may_leave_origin(name, value)});
  }
  if (body) {
    const std::string_view type =
        own.find("Content-Type").value_or(is_form ? "" : common.find("Content-Type").value_or(""));
    const std::string default_type = read_body(reader, *body, type);
    if (type.empty() && !default_type.empty())
      step.headers.push_back({"Content-Type", Template::verbatim(default_type)});
  }
  follow_claims(reader, node, claims);
}

}  // namespace hello::load::scenario
