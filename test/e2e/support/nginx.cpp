#include "support/nginx.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"

namespace hello::e2e {

Nginx::Nginx(Protocol protocol, const std::string& directives) : protocol_(protocol) {
  const auto listening = [this] { return std::filesystem::exists(files.path("pid")); };
  // Another test may take the port before nginx does.
  for (int attempt = 0; attempt < 3 && !listening(); ++attempt) {
    port_ = free_port();
    const std::string configuration = fmt::format(
        R"(daemon off; master_process off; pid {0}pid; events {{ worker_connections 1000; }}
           http {{
             client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0}; uwsgi_temp_path {0}; scgi_temp_path {0};
             log_format brief '$status $server_protocol $ssl_server_name $ssl_session_reused';
             access_log {0}access.log brief;
             server {{ listen 127.0.0.1:{1} {2} {3}; ssl_certificate {4}; ssl_certificate_key {5}; root {0}; {6} }}
           }})",
        files.path(), port_, protocol.tls ? "ssl" : "", protocol.http2 ? "http2" : "",
        certificate("server.pem"), certificate("server.key"), directives);
    process_.emplace(Arguments{"nginx", "-e", "stderr", "-c", files.write("nginx.conf", configuration)});
    eventually([&] { return listening() || !process_->running(); });
  }
  if (!listening()) throw std::runtime_error("nginx did not start: " + process_->err());
}

Arguments Nginx::url_flags(const std::string& target) const {
  return protocol_flags(protocol_) +
         Arguments{fmt::format("{}://localhost:{}{}", protocol_.tls ? "https" : "http", port_, target)};
}

std::vector<std::string> Nginx::stop() {
  process_->signal(SIGTERM);
  // Without its master, nginx misses a signal that comes just before it sleeps.
  eventually([this] { return !accepts_connections(port_) || !process_->running(); });
  process_->wait();
  const std::string log = read_file(files.path("access.log"));
  const auto lines = split(log, '\n');
  return {lines.begin(), lines.end()};
}

}  // namespace hello::e2e
