#include "load/workloads/scenario/origin.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::load::scenario {

std::optional<std::string> Origin::resolve(std::string_view base_target, std::string_view reference) const {
  try {
    http::Url resolved =
        http::resolve_url({url.tls, url.host, url.port, std::string(base_target)}, reference);
    const std::string authority = resolved.authority();
    if (resolved.tls == url.tls && (iequals(authority, url.authority()) || iequals(authority, host_header)))
      return std::move(resolved.target);
    return std::nullopt;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

}  // namespace hello::load::scenario
