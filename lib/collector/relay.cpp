#include "collector/relay.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace hello::server {

Relay::Relay(const CollectorContext& context)
    : context_(context),
      intake_(context, Intake::Transport::kHttp, [this](const Receipt& receipt) { answer(receipt); }) {}

void Relay::serve(http::Exchange& exchange) {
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

void Relay::refuse_as_unsupported(http::Exchange& exchange, const std::optional<notif::ContentType>& content,
                                  std::string_view cause) {
  const auto encoding = content ? std::optional(content->type.encoding) : std::nullopt;
  count_notification(context_.counters, encoding, Outcome::kUnsupported);
  exchange.refuse(415, cause);
}

void Relay::answer(const Receipt& receipt) {
  constexpr std::array<int, kOutcomeNames.size()> kStatuses = {204, 400, 413, 415, 503, 204};
  auto& exchange = *static_cast<http::Exchange*>(receipt.tag);
  const int status = kStatuses[static_cast<std::size_t>(receipt.outcome)];
  if (!receipt.is_stored()) return exchange.refuse(status, receipt.cause);
  exchange.response().status = status;
  exchange.respond();
}

}  // namespace hello::server
