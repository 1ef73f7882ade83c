#include "flags.hpp"

#include <gflags/gflags.h>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/program.hpp"
#include "collector_flags.hpp"
#include "net/endpoint.hpp"

DEFINE_string(address, "127.0.0.1",
              "Address to listen on. 0.0.0.0 admits remote IPv4 clients; :: admits IPv6 too.");
DEFINE_string(port, "8080", "Port to listen on. 0 picks a free one.");
DEFINE_string(port_file, "", "File that receives the port once the server is listening.");
DEFINE_string(unix_socket, "", "Path of a Unix socket to listen on, in place of a port.");
DEFINE_string(num_threads, "", "Event loops. Default: one for each usable core.");

DEFINE_bool(echo, true,
            "Serve the test routes /, /echo, /ack, /bytes/N and httpbin's. --noecho removes them.");
DEFINE_string(echo_request_lag, "0",
              "Milliseconds to wait before each response, /healthz and /metrics aside.");
DEFINE_string(
    echo_lag_distribution, "fixed",
    "fixed, uniform, exponential or lognormal[:SIGMA], with the lag as its mean. SIGMA is 1 unless given.");
DEFINE_string(message_interval, "0",
              "Milliseconds between the messages of a stream. The lag comes before the first.");
DEFINE_string(
    fault, "",
    "KIND:FRACTION,... Spoil that share of the test routes' responses. Kinds: corrupt, truncate, stale, "
    "warning, overload, reset, stall, drop, duplicate or reorder. The last three are for messages.");
DEFINE_uint64(seed, 1, "Seed for faults and lags.");
DEFINE_bool(
    control, false,
    "Serve /control, which changes lags and faults, and /control/requests, which lists recent requests. "
    "Without credentials, they are for this machine only.");

DEFINE_string(
    stubs, "",
    "File or folder of WireMock mappings. They come before the test routes, and SIGHUP reloads them.");

DEFINE_string(tls_cert, "", "PEM certificate chain. With it the port speaks HTTPS only.");
DEFINE_string(tls_key, "", "PEM private key for --tls_cert.");
DEFINE_string(tls_key_passphrase_file, "", "File whose first line is the passphrase of an encrypted key.");
DEFINE_string(tls_client_ca, "",
              "PEM authorities. Every path but /healthz needs a client certificate from one.");
DEFINE_string(
    auth_file, "",
    "user:hash lines, as 'htpasswd -B' writes them. Every path but /healthz needs Basic credentials.");

DEFINE_string(max_body_size, "16MiB", "Largest request body.");
DEFINE_string(max_buffered_size, "512MiB",
              "Memory for all requests in flight. Past it they wait or get 503.");
DEFINE_string(max_connections, "", "Further connections wait their turn. Default: what 'ulimit -n' allows.");
DEFINE_string(header_timeout, "30s", "Time for a TLS handshake and a request's header.");
DEFINE_string(idle_timeout, "75s", "Longest silence between requests, or within a body going either way.");
DEFINE_string(drain_timeout, "10s", "Time that requests in flight get after SIGTERM or SIGINT.");

namespace hello {
namespace {

void read_unix_socket(const CommandLine& command_line, http::ServerSettings& http) {
  if (!command_line.given("unix_socket")) return;
  for (const char* other : {"address", "port", "port_file"}) {
    if (command_line.given(other))
      throw contradiction("unix_socket", other, "a Unix socket has a path alone");
  }
  PARSE_FLAG(unix_socket, net::Endpoint::of_unix_socket);
  http.unix_socket = FLAGS_unix_socket;
}

void read_listener(http::ServerSettings& http) {
  http.address = FLAGS_address;

  if (std::ranges::count(http.address, ':') == 1)
    throw UsageError("--address takes a name or an address alone; give the port with --port");
  http.port = static_cast<std::uint16_t>(PARSE_FLAG(port, count_between(0, 65535)));
  http.threads = FLAGS_num_threads.empty()
                     ? usable_cores()
                     : static_cast<unsigned>(PARSE_FLAG(num_threads, count_between(1, 1024)));
  if (FLAGS_tls_cert.empty() != FLAGS_tls_key.empty())
    throw UsageError("--tls_cert and --tls_key go together");
  if (FLAGS_tls_cert.empty()) {
    if (!FLAGS_tls_client_ca.empty()) throw UsageError("--tls_client_ca needs --tls_cert and --tls_key");
    if (!FLAGS_tls_key_passphrase_file.empty())
      throw UsageError("--tls_key_passphrase_file needs --tls_cert and --tls_key");
    return;
  }
  http.tls = {.certificate_file = FLAGS_tls_cert,
              .key_file = FLAGS_tls_key,
              .client_ca_file = FLAGS_tls_client_ca,
              .key_passphrase_file = FLAGS_tls_key_passphrase_file};
}

void read_limits(server::Settings& settings) {
  http::ServerSettings& http = settings.http;
  http.max_body_size = PARSE_FLAG(max_body_size, size_between(0, 1024 * kMiB));
  http.max_buffered_size = PARSE_FLAG(max_buffered_size, size_between(64 * kKiB, kMiB * kMiB));
  if (!FLAGS_max_connections.empty())
    http.max_connections = PARSE_FLAG(max_connections, count_between(1, 100'000'000));
  http.header_timeout = PARSE_FLAG(header_timeout, parse_timeout);
  http.idle_timeout = PARSE_FLAG(idle_timeout, parse_timeout);
  settings.drain_timeout = for_flag("drain_timeout", [] {
    refuse_bare_time(FLAGS_drain_timeout, 100);
    return parse_duration(FLAGS_drain_timeout);
  });
}

void read_test_routes(server::Settings& settings) {
  settings.test_routes = FLAGS_echo;
  settings.lag = {PARSE_FLAG(echo_request_lag, server::parse_mean_lag),
                  PARSE_FLAG(echo_lag_distribution, server::parse_lag_distribution)};
  settings.message_interval = PARSE_FLAG(message_interval, server::parse_mean_lag);
  settings.faults = PARSE_FLAG(fault, server::parse_faults);
  settings.seed = FLAGS_seed;
  if (FLAGS_control) settings.controlled = server::Controlled::kOverHttp;
  if (!FLAGS_echo && !FLAGS_fault.empty() && FLAGS_stubs.empty()) {
    throw UsageError(
        "--fault and --noecho contradict each other: faults apply to the test routes and stubs only");
  }
}

}  // namespace

CommandSpec command_spec() {
  CommandSpec spec{
      .program = "hello",
      .usage = R"(
Usage: hello [flags]

An HTTP/1.1 and HTTP/2 server that echoes with a lag, misbehaves on request, and collects YANG
notifications (https-notif and UDP-Notif).)",
      .groups =
          {
              defined_flag_group(
                  "Everyday", {"address", "port", "num_threads", "echo_request_lag", "echo_lag_distribution",
                               "fault", "stubs", "control", "sink", "yang_dir", "tls_cert", "tls_key"}),
              defined_flag_group("Listening", {"address", "port", "port_file", "unix_socket", "num_threads"}),
              defined_flag_group("Test routes", {"echo", "echo_request_lag", "echo_lag_distribution",
                                                 "message_interval", "fault", "seed"}),
              defined_flag_group("Stubs", {"stubs"}),
              defined_flag_group("Control", {"control"}),
              defined_flag_group("Collector", {"sink", "kafka_config", "encodings", "path_prefix", "yang_dir",
                                               "yang_invalid", "record_format", "udp_port", "udp_allow",
                                               "spool", "max_spool_size"}),
              defined_flag_group("Security", {"tls_cert", "tls_key", "tls_key_passphrase_file",
                                              "tls_client_ca", "auth_file"}),
              defined_flag_group("Limits", {"max_body_size", "max_buffered_size", "max_connections",
                                            "header_timeout", "idle_timeout", "drain_timeout"}),
          },
      .examples = R"(
  hello --echo_request_lag=50
  hello --fault=corrupt:0.01,overload:0.05
  hello --noecho --stubs=mappings/
  hello --port=8443 --tls_cert=certs/server.pem --tls_key=certs/server.key
  hello --noecho --sink=file:events.jsonl)",
  };
  for (FlagGroup& group : spec.groups) {
    for (Option& flag : group.flags) {
      if (flag.name == "yang_dir") flag.roles |= Option::kRepeatable;
    }
  }
  return spec;
}

Options read_options(const CommandLine& command_line) {
  command_line.forbid_operands();
  Options options{.port_file = FLAGS_port_file};
  read_listener(options.server.http);
  read_unix_socket(command_line, options.server.http);
  read_limits(options.server);
  read_test_routes(options.server);
  options.services.stubs = FLAGS_stubs;
  options.services.collector = read_collector_flags(command_line);
  options.server.auth_file = FLAGS_auth_file;

  const auto is_port = [](std::string_view text) {
    return text.size() <= 6 && trim(text).find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (!FLAGS_port_file.empty()) for_flag("port_file", [&] { check_writable(FLAGS_port_file, is_port); });
  return options;
}

}  // namespace hello
