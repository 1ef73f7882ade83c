#include "server/test_route.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/option.hpp"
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
  bool tells_lag = false;
  for_each_parameter(query, [&](std::string_view name, std::string_view value) {
    if (name == "lag") response.delay = parse_mean_lag(http::percent_decoded(value));
    if (name == "status") response.status = parse_status(http::percent_decoded(value));
    if (name == "server_timing") tells_lag = value.empty() || parse_switch(value);
  });
  if (tells_lag)
    response.headers.add("Server-Timing", fmt::format("lag;dur={:.3f}", to_seconds(response.delay) * 1000));
}

}  // namespace hello::server
