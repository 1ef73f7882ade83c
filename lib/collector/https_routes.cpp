#include "collector/https_routes.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

#include "base/text.hpp"
#include "collector/intake.hpp"
#include "notif/capabilities.hpp"

namespace hello::server {
namespace {

/// Hands a notification to the intake, and answers with what became of it.
class Relay {
 public:
  explicit Relay(const CollectorContext& context)
      : context_(context), intake_(context, Intake::Transport::kHttp, answer) {}

  void serve(http::Exchange& exchange) {
    const http::Request& request = exchange.request();
    const std::string_view type = request.headers.find("Content-Type").value_or("");
    const auto content = notif::parse_content_type(type);
    if (!content || !context_.settings.encodings.has(content->type.encoding)) {
      const std::string accepted = notif::media_type_list(context_.settings.encodings);
      exchange.response().headers.add("Accept", accepted);
      return refuse_as_unsupported(
          exchange, content,
          fmt::format("Content-Type \"{}\" is not one of {}", printable(type, 80), accepted));
    }
    const std::string_view coding = request.headers.find("Content-Encoding").value_or("");
    const bool gzipped = iequals(coding, "gzip") || iequals(coding, "x-gzip");
    if (!gzipped && !coding.empty() && !iequals(coding, "identity")) {
      exchange.response().headers.add("Accept-Encoding", "gzip");
      return refuse_as_unsupported(
          exchange, content,
          fmt::format("Content-Encoding \"{}\" is not supported: send gzip or none", printable(coding, 40)));
    }
    intake_.submit({.body = request.body,
                    .content = content,
                    .gzipped = gzipped,
                    .peer = exchange.peer().address,
                    .keeps_body = true,
                    .tag = &exchange});
  }

 private:
  void refuse_as_unsupported(http::Exchange& exchange, const std::optional<notif::ContentType>& content,
                             std::string_view cause) {
    const auto encoding = content ? std::optional(content->type.encoding) : std::nullopt;
    count_notification(context_.counters, encoding, Outcome::kUnsupported);
    exchange.refuse(415, cause);
  }

  static void answer(const Receipt& receipt) {
    constexpr std::array<int, kOutcomeNames.size()> kStatuses = {204, 400, 413, 415, 503, 204};
    auto& exchange = *static_cast<http::Exchange*>(receipt.tag);
    const int status = kStatuses[static_cast<std::size_t>(receipt.outcome)];
    if (!receipt.is_stored()) return exchange.refuse(status, receipt.cause);
    exchange.response().status = status;
    exchange.respond();
  }

  CollectorContext context_;
  Intake intake_;
};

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
