#include "server/routes/test_route.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "http/url.hpp"

namespace hello::server {
namespace {

int parse_status(std::string_view text) {
  const std::uint64_t status = to_unsigned(text).value_or(0);
  if (status < 200 || status > 599)
    throw UsageError(fmt::format("'{}' is not from 200 to 599", printable(text)));
  return static_cast<int>(status);
}

}  // namespace

void apply_test_query(std::string_view query, http::Response& response) {
  while (!query.empty()) {
    std::string_view value = take_until(query, '&');
    const std::string_view name = take_until(value, '=');
    try {
      if (name == "lag") response.delay = parse_mean_lag(http::percent_decoded(value));
      if (name == "status") response.status = parse_status(http::percent_decoded(value));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("?{}: {}", name, error.what()));
    }
  }
}

}  // namespace hello::server
