#include <fmt/format.h>
#include <gflags/gflags.h>

#include "base/text.hpp"
#include "run_flags.hpp"

DEFINE_string(url, "", "The target as a URL. It may also be given bare.");
DEFINE_string(target_host, "localhost", "The target's name or address, when there is no URL.");
DEFINE_string(target_port, "8080", "The target's port, when there is no URL.");
DEFINE_bool(tls, false, "Use HTTPS, when there is no URL.");
DEFINE_bool(http2, false, "Use HTTP/2: by ALPN over TLS, and otherwise by prior knowledge.");
DEFINE_bool(keep_alive, true, "Reuse connections. --nokeep_alive opens one for each request.");
DEFINE_bool(resend, false,
            "Send an idempotent request once more if a reused connection ends before any answer.");
DEFINE_string(timeout, "30s", "Time for a request, and for a connection to open.");
DEFINE_string(source_address, "",
              "Local addresses to connect from, with commas. Each adds a range of ports.");
DEFINE_string(proxy, "",
              "An HTTP proxy, as http://[NAME:PASSWORD@]HOST:PORT. It is never taken from the environment.");
DEFINE_string(unix_socket, "", "Connect to this Unix socket. Host and TLS still name the URL's host.");
DEFINE_string(connect_to, "", "Connect to this HOST:PORT. Host and TLS still name the URL's host.");

DEFINE_string(ca_cert, "", "PEM file of the CAs to trust. Default: the system's.");
DEFINE_bool(insecure, false, "Do not verify the server's certificate or name.");
DEFINE_string(client_cert, "", "PEM client certificate.");
DEFINE_string(client_key, "", "PEM private key for --client_cert, unless it is in the same file.");
DEFINE_string(client_key_passphrase_file, "", "File whose first line is the passphrase of an encrypted key.");
DEFINE_string(tls_server_name, "", "The name to ask for and to verify. Default: the target's.");
DEFINE_bool(tls_resumption, true,
            "Resume sessions when reconnecting. --notls_resumption makes every handshake full.");

namespace hello::performance {
namespace {

std::optional<std::string> read_url(const CommandLine& command_line) {
  const std::vector<std::string>& words = command_line.operands();
  const bool is_bare = !words.empty() && !command_line.given("url");
  if (is_bare && words[0].find_first_of(":/.") == std::string::npos && words[0] != "localhost") {
    throw UsageError(
        fmt::format("unexpected argument '{}': it is no command in first place, and a URL starts with "
                    "http:// or https://",
                    printable(words[0])));
  }
  // A script takes the words after the URL.
  if (!command_line.given("script")) {
    if (is_bare && words.size() > 1 && words[1].find("://") != std::string::npos)
      throw UsageError("a run takes one URL; to load several, list them in a file for --targets");
    command_line.forbid_operands(is_bare ? 1 : 0);
  }
  return is_bare ? words[0] : IF_GIVEN(url);
}

}  // namespace

FlagGroup target_flag_group() {
  return {"Target",
          {"url", "target_host", "target_port", "tls", "http2", "keep_alive", "resend", "timeout",
           "source_address", "proxy", "unix_socket", "connect_to"}};
}

FlagGroup tls_flag_group() {
  return {"TLS",
          {"ca_cert", "insecure", "client_cert", "client_key", "client_key_passphrase_file",
           "tls_server_name", "tls_resumption"}};
}

void read_target(const CommandLine& command_line, load::Options& options) {
  options.url = read_url(command_line);
  options.target_host = IF_GIVEN(target_host);
  options.target_port = PARSE_IF_GIVEN(target_port, count_within(load::kPortBounds));
  options.tls = IF_GIVEN(tls);
  options.http2 = FLAGS_http2;
  options.keep_alive = FLAGS_keep_alive;
  options.resend = FLAGS_resend;
  options.timeout = PARSE_FLAG(timeout, parse_positive_duration);
  for (const std::string_view address : split(FLAGS_source_address, ','))
    options.source_addresses.emplace_back(address);
  options.proxy = IF_GIVEN(proxy);
  options.unix_socket = IF_GIVEN(unix_socket);
  options.connect_to = IF_GIVEN(connect_to);

  options.ca_cert = IF_GIVEN(ca_cert);
  options.insecure = FLAGS_insecure;
  options.client_cert = FLAGS_client_cert;
  options.client_key = FLAGS_client_key;
  options.client_key_passphrase_file = IF_GIVEN(client_key_passphrase_file);
  options.tls_server_name = FLAGS_tls_server_name;
  options.tls_resumption = FLAGS_tls_resumption;
}

}  // namespace hello::performance
