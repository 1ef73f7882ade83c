#pragma once

#include "collector/intake.hpp"
#include "http/server/exchange.hpp"

namespace hello::server {

/// `POST /relay-notification` on one event loop: hands a notification to the intake, and answers with what
/// became of it.
class Relay {
 public:
  explicit Relay(const CollectorContext& context);

  void serve(http::Exchange& exchange);

 private:
  void refuse_as_unsupported(http::Exchange& exchange, const std::optional<notif::ContentType>& content,
                             std::string_view cause);
  void answer(const Receipt& receipt);

  CollectorContext context_;
  Intake intake_;
};

}  // namespace hello::server
