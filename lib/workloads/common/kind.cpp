#include "workloads/common/kind.hpp"

namespace hello::load {

void Planning::aim_at(const http::Url& url) {
  Origins origins(url, basis.headers.find("Host").value_or(""));
  for (std::size_t i = 1; i < basis.origins.size(); ++i) origins.add(basis.origins[i]);
  basis.url = url;
  basis.origins = std::move(origins);
}

void Planning::note_header(std::string_view name, std::string_view value) {
  if (!client.proxy) return;
  require(!iequals(name, "Proxy-Authorization"),
          "a request has Proxy-Authorization, which could reach the server; give the proxy's credentials in "
          "--proxy");
  // A proxy that forwards a request writes its own Host, and drops Upgrade.
  if (iequals(name, "Upgrade") || (iequals(name, "Host") && !iequals(value, basis.url.authority())))
    client.proxy->always_tunnels = true;
}

}  // namespace hello::load
