#include "collector/https_routes.hpp"

#include <fmt/format.h>

#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "collector/relay.hpp"
#include "http/url.hpp"
#include "notif/capabilities.hpp"

namespace hello::server {
namespace {

class Capabilities {
 public:
  explicit Capabilities(notif::EncodingSet accepted) {
    for (const notif::Encoding encoding : notif::kEncodings) {
      for (const notif::Dialect dialect : {notif::Dialect::kPlain, notif::Dialect::kYangData}) {
        const notif::MediaType type{encoding, dialect};
        documents_[type.name()] = notif::capabilities_document(type, accepted);
      }
    }
  }

  void operator()(http::Exchange& exchange) const {
    const http::Headers& headers = exchange.request().headers;
    const auto type = headers.count("Accept") > 1 ? notif::negotiate(headers.joined("Accept"))
                                                  : notif::negotiate(headers.find("Accept").value_or(""));
    http::Response& response = exchange.response();
    response.headers.add("Vary", "Accept");
    if (!type) {
      return exchange.refuse(406, "Accept allows none of " + notif::media_type_list(notif::kAllEncodings));
    }
    response.headers.add("Cache-Control", "no-cache");
    response.content_type = type->name();
    response.body = http::Body(documents_.at(type->name()));
    exchange.respond();
  }

 private:
  std::map<std::string_view, std::string> documents_;
};

/// Any prefix counts, since a publisher with the wrong one is trouble that an operator wants to see.
void log_if_for_collector(const CollectorContext& context, http::Exchange& exchange) {
  const std::string_view path = exchange.request().path;
  if (!path.ends_with(notif::kRelayPath) && !path.ends_with(notif::kCapabilitiesPath)) return;
  const http::Response& response = exchange.response();
  context.refusals.note(
      {"https-notif", exchange.peer().address, std::to_string(response.status), trim(response.storage)},
      context.loop.now());
}

}  // namespace

std::string parse_path_prefix(std::string_view text) {
  text = trim(text);
  if (text.find_first_of("?#") != std::string_view::npos || text.find("://") != std::string_view::npos) {
    throw UsageError(fmt::format("'{}' is not a path such as /telemetry", printable(text)));
  }
  while (text.starts_with('/')) text.remove_prefix(1);
  while (text.ends_with('/')) text.remove_suffix(1);
  return text.empty() ? "" : http::parse_url(fmt::format("http://localhost/{}", text)).target;
}

void add_https_notif_routes(Router& router, const CollectorContext& context) {
  const std::string& prefix = context.settings.path_prefix;
  router.set_refusal_observer(
      [context](http::Exchange& exchange) { log_if_for_collector(context, exchange); });
  router.add({.path = prefix + std::string(notif::kRelayPath),
              .methods = {"POST"},
              .serve = [relay = std::make_shared<Relay>(context)](http::Exchange& exchange) {
                relay->serve(exchange);
              }});
  router.add({.path = prefix + std::string(notif::kCapabilitiesPath),
              .methods = {"GET"},
              .serve = Capabilities(context.settings.encodings)});
}

}  // namespace hello::server
