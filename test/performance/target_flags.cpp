#include <fmt/format.h>
#include <gflags/gflags.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "run_flags.hpp"

DEFINE_string(url, "", "The target as a URL. It may also be given bare.");
DEFINE_string(target_host, "localhost", "The target's name or address, when there is no URL.");
DEFINE_string(target_port, "8080", "The target's port, when there is no URL.");
DEFINE_bool(tls, false, "Use HTTPS, when there is no URL.");
DEFINE_bool(http2, false, "Use HTTP/2: by ALPN over TLS, and otherwise by prior knowledge.");
DEFINE_bool(keep_alive, true, "Reuse connections. --nokeep_alive opens one for each request.");
DEFINE_string(timeout, "30s", "Time for a request, and for a connection to open.");
DEFINE_string(source_address, "",
              "Local addresses to connect from, with commas. Each adds a range of ports.");

DEFINE_string(ca_cert, "", "PEM file of the CAs to trust. Default: the system's.");
DEFINE_bool(insecure, false, "Do not verify the server's certificate or name.");
DEFINE_string(client_cert, "", "PEM client certificate.");
DEFINE_string(client_key, "", "PEM private key for --client_cert, unless it is in the same file.");
DEFINE_string(tls_server_name, "", "The name to ask for and to verify. Default: the target's.");
DEFINE_bool(tls_resumption, true,
            "Resume sessions when reconnecting. --notls_resumption makes every handshake full.");

namespace hello::performance {
namespace {

http::Url read_url(const CommandLine& command_line) {
  command_line.forbid_operands(command_line.given("url") ? 0 : 1);
  if (!has_url(command_line)) {
    const std::string host = net::bare_host(FLAGS_target_host);
    if (host.find_first_of("/@?#") != std::string::npos || std::count(host.begin(), host.end(), ':') == 1) {
      throw UsageError(
          "--target_host takes a name or an address alone; give a port with --target_port, or give a URL");
    }
    const auto port = static_cast<std::uint16_t>(PARSE_FLAG(target_port, count_between(1, 65535)));
    return for_flag("target_host", [&] { return http::parse_url(http::Url{FLAGS_tls, host, port}.text()); });
  }
  for (const char* flag : {"target_host", "target_port"}) {
    if (command_line.given(flag))
      throw UsageError(fmt::format("--{} and a URL contradict each other: give one", flag));
  }
  std::string text = command_line.given("url") ? FLAGS_url : command_line.operands().front();
  if (text.find_first_of(":/.") == std::string::npos && text != "localhost" && !command_line.given("url")) {
    throw UsageError(
        fmt::format("unexpected argument '{}': it is no command, and a URL starts with http:// or https://",
                    printable(text)));
  }
  if (FLAGS_tls && text.find("://") == std::string::npos) text = "https://" + text;
  http::Url url = http::parse_url(text);
  if (command_line.given("tls") && FLAGS_tls != url.tls) {
    throw UsageError("--tls and the URL contradict each other: its scheme already says whether to use TLS");
  }
  return url;
}

void read_tls(const CommandLine& command_line, RunPlan& plan) {
  if (FLAGS_insecure) command_line.forbid_together("insecure", "ca_cert", "either verify or do not");
  if (!FLAGS_client_key.empty() && FLAGS_client_cert.empty())
    throw UsageError("--client_key needs --client_cert");
  plan.client.tls = {.verify = !FLAGS_insecure,
                     .ca_file = FLAGS_ca_cert,
                     .certificate_file = FLAGS_client_cert,
                     .key_file = FLAGS_client_key,
                     .server_name = FLAGS_tls_server_name,
                     .resume = FLAGS_tls_resumption};
  if (!plan.client.url.tls) {
    // Going on in the clear would measure something other than what was meant.
    if (!FLAGS_client_cert.empty()) throw UsageError("--client_cert needs --tls or an https:// URL");
    return;
  }
  plan.config["insecure"] = FLAGS_insecure;
  plan.config["tls_resumption"] = FLAGS_tls_resumption;
  plan.config["client_cert"] = !FLAGS_client_cert.empty();
}

}  // namespace

FlagGroup target_flag_group() {
  return {"Target",
          {"url", "target_host", "target_port", "tls", "http2", "keep_alive", "timeout", "source_address"}};
}

FlagGroup tls_flag_group() {
  return {"TLS", {"ca_cert", "insecure", "client_cert", "client_key", "tls_server_name", "tls_resumption"}};
}

bool has_url(const CommandLine& command_line) {
  return command_line.given("url") || !command_line.operands().empty();
}

void read_target(const CommandLine& command_line, RunPlan& plan) {
  http::ClientSettings& client = plan.client;
  client.url = read_url(command_line);
  client.http2 = FLAGS_http2;
  client.keep_alive = FLAGS_keep_alive;
  client.timeout = PARSE_FLAG(timeout, parse_positive_duration);
  for (const std::string_view address : split(FLAGS_source_address, ','))
    client.source_addresses.emplace_back(address);
  read_tls(command_line, plan);

  plan.config["url"] = printable(shown_value("url", client.url.text()), 2000);
  plan.config["tls"] = client.url.tls;
  plan.config["http2"] = client.http2;
  plan.config["timeout"] = to_seconds(client.timeout);
}

}  // namespace hello::performance
