#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/held_file.hpp"
#include "support/udp_device.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

/// One real KRaft node on loopback, with a plain port and one that asks for a password.
class Broker {
 public:
  static constexpr std::string_view kPassword = "correct-horse";

  Broker() {
    const Outcome jars = Process({source_path(".dev/fetch-kafka.sh")}).wait(200s);
    if (jars.status != 0) throw std::runtime_error(jars.err + jars.out);
    java_ = {"java",
             "-Xmx512m",
             "-XX:+UseSerialGC",
             "-XX:TieredStopAtLevel=1",
             "-XX:-UsePerfData",
             "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
             "-cp",
             std::string(trim(jars.out)) + "/*"};
    const std::string controller = loopback(free_port());
    const std::string listeners = "PLAINTEXT://" + address() + ",SASL_PLAINTEXT://" + guarded_address();
    files_.write(
        "properties",
        "process.roles=broker,controller\nnode.id=1\ncontroller.listener.names=CONTROLLER\n"
        "controller.quorum.voters=1@" +
            controller + "\nlisteners=" + listeners + ",CONTROLLER://" + controller +
            "\nadvertised.listeners=" + listeners + "\nlog.dirs=" + files_.path("data") +
            "\nlistener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,"
            "SASL_PLAINTEXT:SASL_PLAINTEXT\nsasl.enabled.mechanisms=PLAIN\n"
            "listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain."
            "PlainLoginModule required user_hello=\"" +
            std::string(kPassword) +
            "\";\n"
            "message.max.bytes=100000\nlog.cleaner.enable=false\n"
            "broker.heartbeat.interval.ms=500\nbroker.session.timeout.ms=6000\n");
    const Outcome formatted =
        run(java_ + Arguments{"kafka.tools.StorageTool", "format", "-t", "aGVsbG8tdGVzdC1icm9rZQ", "-c",
                              files_.path("properties")});
    if (formatted.status != 0) throw std::runtime_error(formatted.err + formatted.out);
  }

  void start() { process_.emplace(java_ + Arguments{"kafka.Kafka", files_.path("properties")}); }
  void signal(int number) { process_->signal(number); }
  std::string log() const { return process_->err() + process_->out(); }

  void kill() {
    signal(SIGKILL);
    process_->wait();
  }

  std::string address() const { return loopback(port_); }
  std::string guarded_address() const { return loopback(guarded_port_); }

  /// The whole topic, with kcat's `format` for each record.
  std::string read(const std::string& format) const {
    const Outcome kcat = run({"kcat", "-C", "-e", "-q", "-b", address(), "-t", "events", "-f", format});
    EXPECT_EQ(kcat.status, 0) << kcat.err;
    return kcat.out;
  }

 private:
  static std::string loopback(int port) { return "127.0.0.1:" + std::to_string(port); }

  TempFolder files_;
  int port_ = free_port();
  int guarded_port_ = free_port();
  Arguments java_;
  std::optional<Process> process_;
};

bool becomes_healthy(const HelloServer& server, bool healthy) {
  return eventually([&] { return server.curl("/healthz").status == (healthy ? 200 : 503); }, 90s);
}

TEST(KafkaConfig, AUnitIsRefusedAndScramWithAnOldLibraryIsWarnedOf) {
  const TempFolder files;
  const std::string sink = "--sink=kafka:127.0.0.1:" + std::to_string(free_port()) + "/events";
  const Outcome misread =
      run({hello_program(), "--port=0", sink, "--kafka_config=" + files.write("p", "message.timeout.ms=5s")});
  if (misread.err.find("HELLO_WITH_KAFKA") != std::string::npos) GTEST_SKIP() << "built without librdkafka";
  EXPECT_EQ(misread.status, 2);
  EXPECT_THAT(misread.err, HasSubstr("--kafka_config"));

  HelloServer server({sink, "--kafka_config=" + files.write("p",
                                                            "security.protocol=sasl_plaintext\n"
                                                            "sasl.mechanism=SCRAM-SHA-512\n"
                                                            "sasl.username=a\nsasl.password=hunter2")});
  const bool is_old = run({"pkg-config", "--atleast-version=2.6.1", "rdkafka"}).status != 0;
  const std::string log = server.stop().err;
  EXPECT_EQ(log.find("cannot log in to Kafka 4 by SCRAM") != std::string::npos, is_old) << log;
}

TEST(KafkaSpool, HasAFolderForEachTopicAndOneServerAndShowsWhenItIsFull) {
  const TempFolder state;
  const std::string sink = "--sink=kafka:127.0.0.1:" + std::to_string(free_port());
  const Arguments in_state = {"env", "STATE_DIRECTORY=" + state.path() + ":/unused"};
  const Arguments flags = {sink + "/events", "--udp_port=0", "--max_spool_size=1KiB"};
  const auto start = [&](const Arguments& more) {
    return run(in_state + Arguments{hello_program(), "--port=0"} + flags + more);
  };
  if (start({"--spool=/dev/null/x"}).err.find("HELLO_WITH_KAFKA") != std::string::npos)
    GTEST_SKIP() << "built without librdkafka";

  HelloServer server(flags, kHttp1, in_state);
  const std::string folder = std::filesystem::directory_iterator(state.path("spool"))->path();
  EXPECT_THAT(folder, testing::ContainsRegex("/127.0.0.1_[0-9]+_events_0_"));
  const Outcome second = start({});
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("in use by another server"));

  const Device device(server);
  device.send(datagram(0, notification(0, "json", std::string(500, 'x'))));
  ASSERT_TRUE(reaches(server, "accepted", 1));
  device.send(datagram(1, notification(1, "json", std::string(500, 'x'))));
  ASSERT_TRUE(reaches(server, "unavailable", 1));
  EXPECT_THAT(server.curl("/healthz").body, HasSubstr("the spool is full"));
  EXPECT_EQ(server.metric(R"(hello_device_unavailable_total{peer="127.0.0.1"})"), 1);
  EXPECT_EQ(HelloServer(flags + Arguments{sink + "/other"}, kHttp1, in_state).metric("hello_spool_bytes"), 0);
  EXPECT_EQ(server.stop().status, 0);

  const Outcome other_topic = start({sink + "/other", "--spool=" + folder});
  EXPECT_EQ(other_topic.status, 2);
  EXPECT_THAT(other_topic.err, HasSubstr("for the topic \"events\""));
  EXPECT_GT(HelloServer(flags, kHttp1, in_state).metric("hello_spool_bytes"), 500);
}

bool wants_real_broker() {
  const char* wanted = std::getenv("HELLO_TEST_KAFKA");
  return wanted != nullptr && wanted == "1"sv;
}

TEST(Kafka, SpooledNotificationsSurviveTheBrokerAndTheServerBeingKilled) {
  if (!wants_real_broker()) GTEST_SKIP() << "set HELLO_TEST_KAFKA=1; needs Java, Maven and kcat";
  Broker broker;
  broker.start();
  const TempFolder spool;
  const Arguments flags = {"--sink=kafka:" + broker.address() + "/events", "--udp_port=0",
                           "--spool=" + spool.path()};
  std::optional<HelloServer> server(flags);
  ASSERT_TRUE(becomes_healthy(*server, true)) << broker.log();

  std::uint32_t sent = 0;  // By each of two devices.
  const auto send_for = [&](Duration time) {
    const Device devices[] = {Device(*server, "127.0.0.2"), Device(*server, "127.0.0.3")};
    double spooled = datagrams(*server, "accepted");
    for (const TimePoint end = Clock::now() + time; Clock::now() < end; std::this_thread::sleep_for(200ms)) {
      for (int i = 0; i < 50; ++i, ++sent) {
        for (const Device& device : devices) device.send(datagram(sent, notification(sent)));
      }
      ASSERT_TRUE(reaches(*server, "accepted", spooled += 100));
    }
  };
  const auto has_delivered = [&] { return server->metric("hello_spool_delivered_total") > 0; };
  send_for(1s);
  ASSERT_TRUE(eventually(has_delivered, 90s));
  broker.signal(SIGSTOP);
  send_for(200ms);
  EXPECT_TRUE(eventually([&] { return server->metric("hello_sink_up") == 0; }, 20s));
  broker.signal(SIGCONT);
  ASSERT_TRUE(becomes_healthy(*server, true));
  {
    const std::jthread killer([&] {
      std::this_thread::sleep_for(500ms);
      broker.kill();
    });
    send_for(30s);
  }
  server->stop(SIGKILL);
  server.emplace(flags);
  send_for(30s);

  // Too large for Kafka. It must not hold up what follows.
  const Device large(*server, "127.0.0.4");
  const double spooled = datagrams(*server, "accepted");
  for (const std::string& segment : segments(0, notification(0, "json", std::string(200'000, 'x')), 60'000)) {
    large.send(segment);
    std::this_thread::sleep_for(50ms);
  }
  ASSERT_TRUE(reaches(*server, "accepted", spooled + 4));
  broker.start();
  send_for(2s);
  ASSERT_TRUE(eventually([&] { return server->metric("hello_spool_bytes") == 0; }, 90s))
      << server->curl("/metrics").body << server->process().err() << broker.log();
  EXPECT_EQ(stored_ids(read_file(spool.path("too-large.jsonl"))).size(), 1);

  // A record may come again after the kill, but none before an earlier one.
  std::map<std::string, std::uint32_t> next;
  for (const nlohmann::json& record : parse_records(broker.read("%s\n"))) {
    std::uint32_t& expected = next[record.at("peer").get<std::string>()];
    ASSERT_LE(record.at("message_id"), expected) << record;
    if (record.at("message_id") == expected) ++expected;
  }
  EXPECT_THAT(next, testing::ElementsAre(testing::Pair("127.0.0.2", sent), testing::Pair("127.0.0.3", sent)));
}

TEST(Kafka, NotificationsWaitForTheirModulesInTheSpool) {
  if (!wants_real_broker()) GTEST_SKIP() << "set HELLO_TEST_KAFKA=1; needs Java, Maven and kcat";
  Broker broker;
  broker.start();
  const TempFolder spool;
  const TempFolder yang;
  const std::string module = yang.write("m.yang", R"(module m { namespace urn:example:m; prefix e;
      notification alarm { leaf id { type uint64; } leaf text { type string { length 0..1; } } } })");
  const Arguments flags = {"--sink=kafka:" + broker.address() + "/events", "--udp_port=0",
                           "--spool=" + spool.path(), "--yang_dir=" + yang.path()};
  Descriptor held = hold_file(module);
  std::optional<HelloServer> server(flags);
  Device(*server).send(datagram(0, notification(0)));
  Device(*server).send(datagram(1, notification(1, "json", "too long")));
  Device(*server).send(datagram(2, "{cut"));
  ASSERT_TRUE(reaches(*server, "accepted", 3));
  server->stop(SIGKILL);
  server.emplace(flags);
  Device(*server).send(datagram(3, notification(3, "xml"), 0x22));
  ASSERT_TRUE(reaches(*server, "accepted", 1));
  held = {};
  ASSERT_TRUE(
      eventually([&] { return server->process().err().find("modules loaded") != std::string::npos; }));
  Device(*server).send(datagram(4, notification(4)));
  ASSERT_TRUE(eventually([&] { return server->metric("hello_spool_delivered_total") == 5; }, 90s))
      << server->process().err() << broker.log();
  EXPECT_EQ(server->metric(R"(hello_notifications_total{encoding="json",outcome="marked"})"), 2);

  const auto records = parse_records(broker.read("%s\n"));
  ASSERT_EQ(records.size(), 5);
  for (std::size_t id = 0; id < records.size(); ++id) {
    EXPECT_EQ(records[id].at("message_id"), id);
    EXPECT_EQ(records[id].at("publisher_id"), 7);
    EXPECT_EQ(records[id].contains("invalid"), id == 1 || id == 2) << records[id];
  }
  EXPECT_THAT(records[1].at("invalid").get<std::string>(), HasSubstr("/m:alarm/text"));
  EXPECT_EQ(records[2].at("raw"), to_base64("{cut"));
  EXPECT_EQ(records[3].at("encoding"), "xml");
}

// One story, because a broker takes a while to start.
TEST(Kafka, NothingAcknowledgedIsLostWhileTheBrokerComesAndGoes) {
  if (!wants_real_broker()) GTEST_SKIP() << "set HELLO_TEST_KAFKA=1; needs Java, Maven and kcat";
  Broker broker;
  const TempFolder files;
  const auto with_password = [&](const std::string& password) {
    return Arguments{"--sink=kafka:" + broker.guarded_address() + "/events",
                     "--kafka_config=" + files.write(password,
                                                     "security.protocol=sasl_plaintext\n"
                                                     "sasl.mechanism=PLAIN\nsasl.username=hello\n"
                                                     "debug=conf,security\nsasl.password=" +
                                                         password)};
  };
  HelloServer first({"--sink=kafka:" + broker.address() + "/events"});
  HelloServer second(with_password(std::string(Broker::kPassword)));
  ASSERT_TRUE(becomes_healthy(first, false));

  broker.start();
  ASSERT_TRUE(becomes_healthy(first, true) && becomes_healthy(second, true)) << broker.log();
  Publishers publishers;
  publishers.start(first, 6);
  publishers.start(second, 6);
  ASSERT_TRUE(publishers.get_acknowledged(2000));

  broker.kill();
  ASSERT_TRUE(becomes_healthy(first, false) && becomes_healthy(second, false));
  EXPECT_EQ(first.metric("hello_sink_up"), 0);
  EXPECT_TRUE(eventually([&] { return publishers.deferred() > 0; }));
  broker.start();
  ASSERT_TRUE(becomes_healthy(first, true) && becomes_healthy(second, true)) << broker.log();
  ASSERT_TRUE(publishers.get_acknowledged(2000));

  // Too large for the broker, and for the producer. The publishers' records share batches with the first.
  for (const std::size_t size : {200'000, 2'000'000}) {
    const std::string large = notification(0, "json", std::string(size, 'x'));
    EXPECT_TRUE(eventually([&] { return relay(first, large).status == 413; })) << size;
  }
  HelloServer intruder(with_password("wrong-horse"));
  EXPECT_EQ(relay(intruder, notification(0)).status, 503);
  EXPECT_THAT(intruder.curl("/healthz").body + intruder.stop().err,
              testing::AllOf(HasSubstr("uthentication"), Not(HasSubstr("-horse"))));

  const std::size_t deferred = publishers.deferred();
  broker.signal(SIGSTOP);
  EXPECT_TRUE(eventually([&] { return publishers.deferred() > deferred; }));
  broker.signal(SIGCONT);
  ASSERT_TRUE(publishers.get_acknowledged(1000));

  for (HelloServer* server : {&first, &second}) {
    const Outcome outcome = server->stop();
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, Not(HasSubstr("-horse")));
  }
  publishers.stop();
  const std::multiset<std::uint64_t> stored = stored_ids(broker.read("%s\n"));
  EXPECT_TRUE(std::ranges::includes(stored, publishers.acknowledged()));
  EXPECT_EQ(stored.count(0), 0);
  const std::string keys = broker.read("%k\n");
  EXPECT_THAT(split(trim(keys), '\n'), testing::Each("127.0.0.1"));
}

}  // namespace
}  // namespace hello::e2e
