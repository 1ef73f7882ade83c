#include "generator/plan/route.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "generator/plan/parts.hpp"
#include "workloads/scenario/scenario.hpp"
#include "workloads/targets/target_list.hpp"

namespace hello::load {
namespace {

void plan_proxy(const std::string& text, Plan& plan) {
  const http::Proxy proxy = for_flag("proxy", [&] { return http::parse_proxy(text); });
  plan.client.proxy = proxy;
  plan.config["proxy"] = printable(proxy.address.text());
  const std::string credentials = http::parse_url(text).credentials;
  if (credentials.empty()) return;
  plan.run.secrets.push_back(proxy.authorization.substr(proxy.authorization.find(' ') + 1));
  plan.run.secrets.push_back(credentials.substr(credentials.find(':') + 1));
}

/// A proxy that forwards a request writes its own Host, and drops Upgrade.
bool is_changed_by_forwarding(std::string_view name, std::string_view value, const http::Url& url) {
  return iequals(name, "Upgrade") || (iequals(name, "Host") && !iequals(value, url.authority()));
}

}  // namespace

void plan_route(const Options& options, Plan& plan) {
  http::ClientSettings& client = plan.client;
  client.spread_over_addresses = true;
  if (options.unix_socket) {
    constexpr std::string_view kWhy = "a Unix socket is reached by its path alone";
    forbid_together(options.proxy.has_value(), "unix_socket", "proxy", kWhy);
    forbid_together(options.connect_to.has_value(), "unix_socket", "connect_to", kWhy);
    forbid_together(!options.source_addresses.empty(), "unix_socket", "source_address", kWhy);
    client.unix_socket = *options.unix_socket;
    for_flag("unix_socket", [&] { return net::Endpoint::of_unix_socket(client.unix_socket); });
    plan.config["unix_socket"] = printable(client.unix_socket);
  }
  if (options.connect_to) {
    client.connect_to = for_flag(
        "connect_to", [&] { return http::parse_host_and_port(*options.connect_to, client.destination()); });
    plan.config["connect_to"] = printable(client.connect_to->text());
  }
  if (options.proxy) plan_proxy(*options.proxy, plan);
}

void choose_tunnel(Plan& plan) {
  std::optional<http::Proxy>& proxy = plan.client.proxy;
  if (!proxy) return;
  proxy->always_tunnels = plan.workload.name == "websocket";
  const auto check = [&](const http::Headers& headers) {
    for (std::size_t i = 0; i < headers.size(); ++i) {
      if (is_changed_by_forwarding(headers[i].name, headers[i].value, plan.client.url))
        proxy->always_tunnels = true;
    }
  };
  check(plan.workload.headers);
  if (!plan.workload.targets) return;
  for (const TargetList::Target& target : plan.workload.targets->targets()) {
    require(!target.head->headers.find("Proxy-Authorization"),
            "a target has Proxy-Authorization, which could reach the server; give the proxy's credentials in "
            "--proxy");
    check(target.head->headers);
  }
}

void choose_tunnel(const scenario::Scenario& scenario, Plan& plan) {
  if (!plan.client.proxy) return;
  std::string unused;
  for (const scenario::Step& step : scenario.steps) {
    for (const scenario::HeaderTemplate& header : step.headers) {
      require(!iequals(header.name, "Proxy-Authorization"),
              fmt::format("step '{}' has Proxy-Authorization, which could reach the server; give the proxy's "
                          "credentials in --proxy",
                          step.name));
      const std::string_view value = header.value.is_fixed() ? header.value.render({}, unused) : "";
      if (is_changed_by_forwarding(header.name, value, plan.client.url))
        plan.client.proxy->always_tunnels = true;
    }
  }
}

void add_proxy_warning(const http::ClientSettings& client, stats::Result& result) {
  if (!client.proxy || client.tunnels() || result.errors.empty()) return;
  const std::string proxy = printable(client.proxy->address.text());
  if (result.statuses.contains(407)) {
    result.warnings.push_back(
        {"proxy_refused", fmt::format("The proxy {} refused requests with status 407. Give its credentials "
                                      "as --proxy=http://NAME:PASSWORD@HOST:PORT.",
                                      proxy)});
    return;
  }
  std::vector<int> doubtful;
  for (const int status : {401, 403, 500, 502, 503, 504}) {
    if (result.statuses.contains(status)) doubtful.push_back(status);
  }
  if (doubtful.empty()) return;
  result.warnings.push_back(
      {"proxy_may_have_answered",
       fmt::format("Status {} may have come from the proxy {}, and not from the server.",
                   fmt::join(doubtful, " or "), proxy)});
}

}  // namespace hello::load
