#include "collector_flags.hpp"

#include <gflags/gflags.h>

#include "base/text.hpp"
#include "cli/command_line.hpp"
#include "cli/program.hpp"
#include "notif/schema.hpp"

namespace {
const std::string kSinkHelp =
    "Where notifications go: " + hello::sink::sink_syntaxes() + ". 204 means stored.";
}  // namespace

DEFINE_string(sink, "stdout", kSinkHelp.c_str());
DEFINE_string(kafka_config, "", "File of librdkafka properties for the Kafka sink: TLS, SASL and tuning.");
DEFINE_string(encodings, "json,xml,cbor", "Encodings to take and to advertise.");
DEFINE_string(path_prefix, "", "Path in front of /capabilities and /relay-notification.");
DEFINE_string(yang_dir, "", "Folder of YANG modules to validate events against.");
DEFINE_string(
    yang_invalid, "refuse",
    "What to do with an event that does not fit --yang_dir: refuse, or mark to store it with the reason.");
DEFINE_string(record_format, "hello",
              "The form of stored records: hello, or telemetry_message for ietf-telemetry-message.");
DEFINE_string(udp_port, "", "Also take UDP-Notif on this port of --address. 0 picks a free one.");
DEFINE_string(udp_allow, "",
              "Networks that may send UDP-Notif, such as 192.0.2.0/24,2001:db8::/32. Default: any.");

namespace hello {
namespace {

bool parse_marks_invalid(std::string_view text) {
  if (iequals(trim(text), "mark")) return true;
  if (iequals(trim(text), "refuse")) return false;
  throw UsageError("'" + printable(text) + "' is neither refuse nor mark");
}

}  // namespace

server::CollectorSettings read_collector_flags() {
  server::CollectorSettings collector{.path_prefix = PARSE_FLAG(path_prefix, server::parse_path_prefix),
                                      .encodings = PARSE_FLAG(encodings, notif::parse_encodings),
                                      .marks_invalid = PARSE_FLAG(yang_invalid, parse_marks_invalid),
                                      .record_format = PARSE_FLAG(record_format, notif::parse_record_format),
                                      .sink = PARSE_FLAG(sink, sink::parse_sink)};
  collector.sink.kafka_properties_file = FLAGS_kafka_config;
  if (!FLAGS_kafka_config.empty() && collector.sink.type != "kafka") {
    throw UsageError("--kafka_config needs --sink=kafka:BROKERS/TOPIC");
  }
  if (collector.marks_invalid && FLAGS_yang_dir.empty())
    throw UsageError("--yang_invalid=mark needs --yang_dir");
  if (!FLAGS_yang_dir.empty()) collector.schema = PARSE_FLAG(yang_dir, notif::load_schema);
  return collector;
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

}  // namespace hello
