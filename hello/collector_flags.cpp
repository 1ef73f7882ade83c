#include "collector_flags.hpp"

#include <gflags/gflags.h>

#include "base/command_line.hpp"
#include "notif/schema.hpp"

namespace {
const std::string kSinkHelp =
    "Where notifications go: " + hello::sink::sink_syntaxes() + ". 204 means stored.";
}  // namespace

DEFINE_string(sink, "discard", kSinkHelp.c_str());
DEFINE_string(kafka_config, "", "File of librdkafka properties for the Kafka sink: TLS, SASL and tuning.");
DEFINE_string(encodings, "json,xml,cbor", "Encodings to take and to advertise.");
DEFINE_string(path_prefix, "", "Path in front of /capabilities and /relay-notification.");
DEFINE_string(yang_dir, "", "Folder of YANG modules to validate events against. CBOR is then not offered.");

namespace hello {

server::CollectorSettings read_collector_flags() {
  server::CollectorSettings collector{.path_prefix = PARSE_FLAG(path_prefix, server::parse_path_prefix),
                                      .encodings = PARSE_FLAG(encodings, notif::parse_encodings),
                                      .sink = PARSE_FLAG(sink, sink::parse_sink)};
  collector.sink.kafka_properties_file = FLAGS_kafka_config;
  if (!FLAGS_kafka_config.empty() && collector.sink.type != "kafka") {
    throw UsageError("--kafka_config needs --sink=kafka:BROKERS/TOPIC");
  }
  if (!FLAGS_yang_dir.empty()) {
    collector.schema = PARSE_FLAG(yang_dir, notif::load_schema);
    collector.encodings.remove(notif::Encoding::kCbor);
    if (collector.encodings.empty()) {
      throw UsageError("--yang_dir and --encodings=cbor contradict each other: libyang reads no CBOR");
    }
  }
  return collector;
}

}  // namespace hello
