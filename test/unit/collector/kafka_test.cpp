#include "../temporary_folder.hpp"
#include "base/errors.hpp"
#include "collector/sink/kafka_properties.hpp"
#include "submitter.hpp"

#if HELLO_WITH_KAFKA
#include <librdkafka/rdkafka.h>
// The mock's header needs the one above.
#include <librdkafka/rdkafka_mock.h>
#endif

namespace hello::sink::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(KafkaProperties, AreReadAsPeopleSaveThem) {
  const TemporaryFolder folder;
  const KafkaProperties properties(
      folder.write("p", "\xef\xbb\xbf# comment\r\n\r\n sasl.password = a=b#c \r\nlinger.ms: 3\r\nacks=all"));
  ASSERT_EQ(properties.all().size(), 3);
  EXPECT_EQ(properties.all()[1].name, "linger.ms");
  EXPECT_EQ(properties.all()[1].value, "3");
  EXPECT_EQ(properties.redact("3 tries with a=b#c\n"), "3 tries with [redacted]\\n");
}

TEST(KafkaProperties, CannotWeakenTheGuaranteeAndAreNeverQuoted) {
  const TemporaryFolder folder;
  for (const std::string line : {"acks=1", "topic.request.required.acks=0", "enable.idempotence=false",
                                 "delivery.report.only.error=true", "message.timeout.ms=0",
                                 "delivery.timeout.ms=00", "hunter2", "sasl.password hunter2=="}) {
    EXPECT_THAT([&] { KafkaProperties(folder.write("p", "\n" + line)); },
                ThrowsMessage<UsageError>(AllOf(HasSubstr("line 2"), Not(HasSubstr("hunter2")))));
  }
}

TEST(KafkaProperties, WarnOfScramOnlyWithALibraryThatKafka4TurnsAway) {
  const TemporaryFolder folder;
  const KafkaProperties scram(folder.write("p", "sasl.mechanisms=SCRAM-SHA-256"));
  EXPECT_THAT(scram.login_warning(0x020600ff), AllOf(HasSubstr("librdkafka 2.6.0"), HasSubstr("2.6.1")));
  EXPECT_EQ(scram.login_warning(0x020601ff), "");
  EXPECT_EQ(KafkaProperties(folder.write("p", "sasl.mechanism=PLAIN")).login_warning(0x020002ff), "");
}

#if HELLO_WITH_KAFKA

using enum Outcome;

class Kafka : public ::testing::Test {
 protected:
  static constexpr std::int16_t kProduceRequest = 0;
  static constexpr std::int16_t kInitProducerIdRequest = 22;

  Kafka() { rd_kafka_mock_topic_create(cluster_, "t", 1, 1); }

  ~Kafka() override {
    sink_.reset();
    rd_kafka_mock_cluster_destroy(cluster_);
    rd_kafka_destroy(handle_);
  }

  void open(std::string_view properties = "", Duration timeout = kPatience) {
    sink_ = open_sink({.type = "kafka",
                       .target = std::string(rd_kafka_mock_cluster_bootstraps(cluster_)) + "/t",
                       .kafka_properties_file = folder_.write("p", properties),
                       .timeout = timeout});
  }

  void fail_next_produce(rd_kafka_resp_err_t error) {
    rd_kafka_mock_push_request_errors_array(cluster_, kProduceRequest, 1, &error);
  }

  bool stores_again() {
    return eventually([&] { return submitter_.store(*sink_, "again") == kStored; });
  }

  rd_kafka_t* handle_ = rd_kafka_new(RD_KAFKA_PRODUCER, nullptr, nullptr, 0);
  rd_kafka_mock_cluster_t* cluster_ = rd_kafka_mock_cluster_new(handle_, 1);
  TemporaryFolder folder_;
  Submitter submitter_;
  std::unique_ptr<Sink> sink_;
};

TEST_F(Kafka, ABrokerThatIsDownFailsRecordsAndHealthUntilItIsBack) {
  open("", 1s);
  ASSERT_TRUE(stores_again());
  rd_kafka_mock_broker_set_down(cluster_, 1);
  EXPECT_EQ(submitter_.store(*sink_, "lost"), kUnavailable);
  EXPECT_TRUE(eventually([&] { return sink_->status().problem.starts_with("no Kafka broker answers"); }));
  EXPECT_EQ(submitter_.add(*sink_, "refused at once"), kUnavailable);

  rd_kafka_mock_broker_set_up(cluster_, 1);
  EXPECT_TRUE(stores_again());
  EXPECT_EQ(sink_->status().problem, "");
}

TEST_F(Kafka, ASlowBrokerFailsRecords) {
  open("", 1s);
  ASSERT_TRUE(stores_again());
  rd_kafka_mock_broker_set_rtt(cluster_, 1, 60'000);
  EXPECT_EQ(submitter_.store(*sink_, "late"), kUnavailable);
  EXPECT_THAT(sink_->status().problem, HasSubstr("Kafka"));
  EXPECT_TRUE(eventually([&] { return sink_->status().problem.starts_with("no Kafka broker answers"); }));
}

TEST_F(Kafka, ABrokerThatIsSlowerThanAProbeButFasterThanTheTimeOutIsUp) {
  rd_kafka_mock_broker_set_rtt(cluster_, 1, 1200);
  open("message.timeout.ms=30000", 1s);
  ASSERT_EQ(submitter_.add(*sink_, "slow"), kPending);
  EXPECT_TRUE(eventually([&] {
    const Status status = sink_->status();
    return !status.problem.empty() || status.queued_records == 0;
  }));
  EXPECT_EQ(sink_->status().problem, "");
  EXPECT_EQ(submitter_.wait(), Outcomes{kStored});
}

TEST_F(Kafka, AFrozenBrokerShowsThoughASpoolsRecordsNeverTimeOut) {
  Settings settings{.type = "kafka",
                    .target = std::string(rd_kafka_mock_cluster_bootstraps(cluster_)) + "/t",
                    .timeout = 1s};
  settings.drains_spool = true;
  sink_ = open_sink(settings);
  ASSERT_TRUE(stores_again());
  rd_kafka_mock_broker_set_rtt(cluster_, 1, 4000);
  ASSERT_EQ(submitter_.add(*sink_, "held"), kPending);
  EXPECT_TRUE(
      eventually([&] { return sink_->status().problem.starts_with("Kafka has confirmed no record"); }));
  rd_kafka_mock_broker_set_rtt(cluster_, 1, 0);
  EXPECT_EQ(submitter_.wait(), Outcomes{kStored});
  EXPECT_EQ(sink_->status().problem, "");
}

TEST_F(Kafka, OnlyARecordThatIsRefusedAloneIsTooLarge) {
  open();
  EXPECT_EQ(submitter_.store(*sink_, std::string(2 * kMiB, 'x')), kTooLarge);
  fail_next_produce(RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
  EXPECT_EQ(submitter_.store(*sink_, "in a batch that is too large"), kStored);
  fail_next_produce(RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
  fail_next_produce(RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
  EXPECT_EQ(submitter_.store(*sink_, "too large alone"), kTooLarge);
  EXPECT_EQ(sink_->status().problem, "");
}

TEST_F(Kafka, RecoversFromAFatalError) {
  open();
  fail_next_produce(RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED);
  EXPECT_EQ(submitter_.store(*sink_, "refused"), kUnavailable);
  EXPECT_TRUE(stores_again());
}

TEST_F(Kafka, ALastingFatalErrorIsReportedAndRetriedEverMoreSlowly) {
  const std::vector errors(2, RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED);
  rd_kafka_mock_push_request_errors_array(cluster_, kInitProducerIdRequest, errors.size(), errors.data());
  const TimePoint start = Clock::now();
  open();
  const auto is_reported = [&] { return sink_->status().problem.find("authorization") != std::string::npos; };
  ASSERT_TRUE(eventually(is_reported));
  // The two waits come to 1.5 s, and the report stands while the second producer starts.
  EXPECT_TRUE(eventually([&] { return !is_reported() || Clock::now() - start >= 1400ms; }));
  EXPECT_GE(Clock::now() - start, 1400ms);
  EXPECT_TRUE(stores_again());
  EXPECT_GE(Clock::now() - start, 1500ms);
  EXPECT_EQ(sink_->status().problem, "");
}

TEST_F(Kafka, ClosingFlushes) {
  open("linger.ms=200");
  for (int i = 0; i < 3; ++i) submitter_.add(*sink_, "lingering");
  sink_->close(Clock::now() + kPatience);
  EXPECT_EQ(submitter_.wait(), Outcomes(3, kStored));
  EXPECT_EQ(submitter_.add(*sink_, "late"), kUnavailable);
}

TEST_F(Kafka, TheQueueIsBoundedAndClosingGivesUpAtItsDeadline) {
  open("queue.buffering.max.messages=2\nlinger.ms=600000", 1h);
  EXPECT_EQ(submitter_.add(*sink_, "1"), kPending);
  EXPECT_EQ(submitter_.add(*sink_, "2"), kPending);
  EXPECT_EQ(submitter_.add(*sink_, "3"), kQueueFull);
  sink_->close(Clock::now());
  EXPECT_EQ(submitter_.wait(), Outcomes(2, kUnavailable));
}

TEST_F(Kafka, ABadPropertyIsPlaced) {
  EXPECT_THAT([&] { open("\nlinger.sm=1"); },
              ThrowsMessage<UsageError>(AllOf(HasSubstr("line 2"), HasSubstr("linger.sm"))));
}

TEST_F(Kafka, ANumberThatWouldBeMisreadIsRefused) {
  for (const std::string line :
       {"message.timeout.ms=5s", "delivery.timeout.ms=5,000", "request.timeout.ms=1e4", "linger.ms=0.5 s",
        "batch.size=1MB", "retries=010"}) {
    EXPECT_THAT([&] { open("\n" + line); },
                ThrowsMessage<UsageError>(AllOf(HasSubstr("line 2"), HasSubstr("would be read as"))))
        << line;
  }
  open(
      "message.timeout.ms=30000ms\nlinger.ms=0.50 # short\nacks=all\nclient.id=5s\nenable.idempotence=1\n"
      "batch.size=0x1000");
  EXPECT_EQ(submitter_.store(*sink_, "meant as written"), kStored);
}

#elif !HELLO_WITH_KAFKA

TEST(Kafka, ABuildWithoutItSaysSo) {
  EXPECT_THAT([] { open_sink(parse_sink("kafka:broker/topic")); },
              ThrowsMessage<UsageError>(HasSubstr("HELLO_WITH_KAFKA")));
}

#endif

}  // namespace
}  // namespace hello::sink::testing
