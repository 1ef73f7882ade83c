#include <cstdlib>

#include "base/text.hpp"
#include "support/notifications.hpp"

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

// One story, because a broker takes a while to start.
TEST(Kafka, NothingAcknowledgedIsLostWhileTheBrokerComesAndGoes) {
  const char* wanted = std::getenv("HELLO_TEST_KAFKA");
  if (wanted == nullptr || wanted != "1"sv)
    GTEST_SKIP() << "set HELLO_TEST_KAFKA=1; needs Java, Maven and kcat";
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
