#include "collector_flags.hpp"

#include <fmt/format.h>
#include <gflags/gflags.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/command_line.hpp"
#include "cli/program.hpp"
#include "http/url.hpp"
#include "notif/schema.hpp"

namespace {
const std::string kSinkHelp =
    "Where notifications go: " + hello::sink::sink_syntaxes() + ". 204 means stored.";
}  // namespace

DEFINE_string(sink, "stdout", kSinkHelp.c_str());
DEFINE_string(kafka_config, "", "File of librdkafka properties for the Kafka sink: TLS, SASL and tuning.");
DEFINE_string(encodings, "json,xml,cbor", "Encodings to take and to advertise.");
DEFINE_string(path_prefix, "", "Path in front of /capabilities and /relay-notification.");
DEFINE_string(yang_dir, "",
              "Folder of YANG modules to validate events against. Repeat it as NETWORK=FOLDER to give the "
              "devices in a network their own. SIGHUP reloads them.");
DEFINE_string(
    yang_invalid, "mark",
    "What to do with an event that does not fit --yang_dir: refuse, or mark to store it with the reason.");
DEFINE_string(record_format, "hello",
              "The form of stored records: hello, or telemetry_message for ietf-telemetry-message.");
DEFINE_string(udp_port, "", "Also take UDP-Notif on this port of --address. 0 picks a free one.");
DEFINE_string(udp_allow, "",
              "Networks that may send UDP-Notif, such as 192.0.2.0/24,2001:db8::/32. Default: any.");
DEFINE_string(spool, "",
              "Folder in which UDP notifications wait for Kafka. Default: one in the user's state folder.");
DEFINE_string(max_spool_size, "1GiB",
              "How much may wait there. Past it, UDP notifications are dropped and counted.");

namespace hello {
namespace {

/// `a/b/` and `/a/b` give `/a/b`, and `/` gives nothing.
std::string parse_path_prefix(std::string_view text) {
  text = trim(text);
  if (text.find_first_of("?#") != std::string_view::npos || text.find("://") != std::string_view::npos) {
    throw UsageError(fmt::format("'{}' is not a path such as /telemetry", printable(text)));
  }
  while (text.starts_with('/')) text.remove_prefix(1);
  while (text.ends_with('/')) text.remove_suffix(1);
  return text.empty() ? "" : http::parse_url(fmt::format("http://localhost/{}", text)).target;
}

/// Whether it was meant as a list of networks, even if it is a faulty one.
bool is_like_networks(std::string_view text) {
  if (text.empty()) return true;
  return !text.starts_with('.') && text.find_first_of(".:") != std::string_view::npos &&
         text.find_first_not_of("0123456789abcdefABCDEF.:/, ") == std::string_view::npos;
}

/// Each value is `FOLDER` or `NETWORKS=FOLDER`.
std::vector<server::YangFolder> parse_yang_folders(const std::vector<std::string>& values) {
  std::vector<server::YangFolder> folders;
  const auto add = [&](const std::optional<server::udp_notif::Network>& network, const std::string& path) {
    if (path.empty()) throw UsageError("give a folder of YANG modules");
    const auto same = std::ranges::find(folders, network, &server::YangFolder::network);
    if (same == folders.end()) return folders.push_back({network, path});
    if (same->path == path) return;
    throw UsageError(
        fmt::format("{} and {} are for the same devices; give each its network, as in 192.0.2.0/24=FOLDER",
                    printable(same->path, 1000), printable(path, 1000)));
  };
  for (const std::string& value : values) {
    const std::size_t equals = value.find('=');
    if (equals == std::string::npos || !is_like_networks(std::string_view(value).substr(0, equals))) {
      add(std::nullopt, value);
      continue;
    }
    for (const server::udp_notif::Network& network :
         server::udp_notif::parse_networks(value.substr(0, equals)))
      add(network, value.substr(equals + 1));
  }
  for (const server::YangFolder& folder : folders) notif::check_schema_folder(folder.path);
  return folders;
}

bool parse_marks_invalid(std::string_view text) {
  if (iequals(trim(text), "mark")) return true;
  if (iequals(trim(text), "refuse")) return false;
  throw UsageError("'" + printable(text) + "' is neither refuse nor mark");
}

std::optional<server::udp_notif::Settings> read_udp_flags(const CommandLine& command_line) {
  if (!command_line.given("udp_port")) {
    if (command_line.given("udp_allow")) throw UsageError("--udp_allow needs --udp_port");
    return std::nullopt;
  }
  if (command_line.given("unix_socket"))
    throw contradiction("unix_socket", "udp_port", "a Unix socket has no address for the port to share");
  server::udp_notif::Settings udp{
      .port = static_cast<std::uint16_t>(PARSE_FLAG(udp_port, count_between(0, 65535)))};
  if (command_line.given("udp_allow")) udp.allowed = PARSE_FLAG(udp_allow, server::udp_notif::parse_networks);
  for (const std::string guard : {"auth_file", "tls_client_ca"}) {
    if (!udp.allowed.empty() || !command_line.given(guard)) continue;
    throw UsageError("UDP-Notif has no credentials, so --udp_port would let anyone past --" + guard +
                     "; give the devices' networks with --udp_allow");
  }
  return udp;
}

std::optional<sink::SpoolSettings> read_spool_flags(const CommandLine& command_line,
                                                    const server::CollectorSettings& collector) {
  if (!collector.udp || collector.sink.type != "kafka") {
    for (const std::string flag : {"spool", "max_spool_size"}) {
      if (command_line.given(flag))
        throw UsageError("--" + flag + " needs --udp_port and --sink=kafka:BROKERS/TOPIC");
    }
    return std::nullopt;
  }
  const auto folder_or_default = [&](const std::string& folder) {
    return folder.empty() ? sink::default_spool_folder(collector.sink.target, collector.udp->port) : folder;
  };
  return {{.folder = PARSE_FLAG(spool, folder_or_default),
           .max_size = PARSE_FLAG(max_spool_size, size_between(kKiB, kMiB * kMiB))}};
}

}  // namespace

server::CollectorSettings read_collector_flags(const CommandLine& command_line) {
  server::CollectorSettings collector{.path_prefix = PARSE_FLAG(path_prefix, parse_path_prefix),
                                      .encodings = PARSE_FLAG(encodings, notif::parse_encodings),
                                      .marks_invalid = PARSE_FLAG(yang_invalid, parse_marks_invalid),
                                      .record_format = PARSE_FLAG(record_format, notif::parse_record_format),
                                      .sink = PARSE_FLAG(sink, sink::parse_sink)};
  collector.sink.kafka_properties_file = FLAGS_kafka_config;
  if (!FLAGS_kafka_config.empty() && collector.sink.type != "kafka") {
    throw UsageError("--kafka_config needs --sink=kafka:BROKERS/TOPIC");
  }
  if (command_line.given("yang_invalid") && !command_line.given("yang_dir"))
    throw UsageError("--yang_invalid needs --yang_dir");
  collector.yang_folders =
      for_flag("yang_dir", [&] { return parse_yang_folders(command_line.values("yang_dir")); });
  collector.udp = read_udp_flags(command_line);
  collector.spool = read_spool_flags(command_line, collector);
  return collector;
}

}  // namespace hello
