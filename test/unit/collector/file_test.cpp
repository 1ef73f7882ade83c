#include <sys/resource.h>

#include "../temporary_folder.hpp"
#include "base/errors.hpp"
#include "collector/sink/kafka_target.hpp"
#include "submitter.hpp"

namespace hello::sink::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using enum Outcome;

class FileSink : public ::testing::Test {
 protected:
  static std::unique_ptr<Sink> open(const std::string& path) {
    return open_sink({.type = "file", .target = path, .timeout = kPatience});
  }

  TemporaryFolder folder_;
  std::string path_ = folder_ / "records";
  Submitter submitter_;
};

TEST(SinkFlag, IsParsed) {
  EXPECT_EQ(open_sink(parse_sink("Discard")), nullptr);
  EXPECT_EQ(parse_sink("stdout").type, "stdout");
  EXPECT_EQ(parse_sink("file:/a:b").target, "/a:b");
  const KafkaTarget kafka = parse_kafka_target(parse_sink("kafka:a:9092,[::1]:9093/my.topic").target);
  EXPECT_EQ(kafka.brokers, "a:9092,[::1]:9093");
  EXPECT_EQ(kafka.topic, "my.topic");
  for (const char* bad :
       {"", "out.jsonl", "file:", "stdout:", "stdout:x", "kafka:a", "kafka:/t", "kafka:a/", "kafka:a/t t"}) {
    EXPECT_THROW(parse_sink(bad), UsageError) << bad;
  }
  EXPECT_THAT(
      [] { parse_sink("out"); },
      ThrowsMessage<UsageError>(HasSubstr("is not discard, stdout, file:PATH or kafka:BROKERS/TOPIC")));
  EXPECT_THAT([] { parse_sink("kafka:user:hunter2@a/t"); },
              ThrowsMessage<UsageError>(Not(HasSubstr("hunter2"))));
}

TEST_F(FileSink, SetsATornLineAsideAndAppends) {
  const std::string torn(200'000, 'x');
  folder_.write("records", "{}\n" + torn);
  folder_.write("records.torn", "earlier\n");
  EXPECT_EQ(submitter_.store(*open(path_), "new"), kStored);
  EXPECT_EQ(read_file(path_), "{}\nnew\n");
  EXPECT_EQ(read_file(path_ + ".torn"), "earlier\n" + torn + "\n");
}

TEST_F(FileSink, LeavesAFileOfAnotherKindAlone) {
  folder_.write("records", "name,password\nann,x");
  EXPECT_THAT([&] { open(path_); }, ThrowsMessage<UsageError>(HasSubstr("something other than records")));
  EXPECT_EQ(read_file(path_), "name,password\nann,x");
}

TEST_F(FileSink, RefusesAFileInUseOrOutOfReach) {
  const auto first = open(path_);
  EXPECT_THAT([&] { open(path_); }, ThrowsMessage<StartError>(HasSubstr("in use")));
  EXPECT_THAT([&] { open(folder_ / "no/file"); }, ThrowsMessage<UsageError>(HasSubstr("no/file")));
  EXPECT_THROW(open(folder_.path()), UsageError);
}

TEST_F(FileSink, FollowsRotationAndDeletion) {
  const auto sink = open(path_);
  sink->reopen();
  EXPECT_EQ(submitter_.store(*sink, "1"), kStored);
  std::filesystem::rename(path_, folder_ / "old");
  EXPECT_EQ(submitter_.store(*sink, "2"), kStored);
  sink->reopen();
  EXPECT_EQ(submitter_.store(*sink, "3"), kStored);
  EXPECT_EQ(read_file(folder_ / "old"), "1\n2\n");
  EXPECT_EQ(read_file(path_), "3\n");

  std::filesystem::remove(path_);
  EXPECT_EQ(submitter_.store(*sink, "4"), kStored);
  EXPECT_EQ(read_file(path_), "4\n");
}

TEST_F(FileSink, KeepsTheOpenFileWhenReopeningFails) {
  const auto sink = open(path_);
  std::filesystem::rename(path_, folder_ / "old");
  std::filesystem::create_directory(path_);
  sink->reopen();
  EXPECT_EQ(submitter_.store(*sink, "kept"), kStored);
  EXPECT_EQ(read_file(folder_ / "old"), "kept\n");
}

TEST_F(FileSink, AFailedWriteLeavesNoHalfLineAndHealthReturnsUnprompted) {
  const auto sink = open(path_);
  EXPECT_EQ(submitter_.store(*sink, "1"), kStored);

  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{5, usual.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &tight);
  const Outcome outcome = submitter_.store(*sink, "does not fit");
  const Status status = sink->status();
  ::setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_EQ(outcome, kUnavailable);
  EXPECT_THAT(status.problem, HasSubstr("File too large"));
  EXPECT_EQ(read_file(path_), "1\n");
  EXPECT_TRUE(eventually([&] { return sink->status().problem.empty(); }));
  EXPECT_EQ(submitter_.store(*sink, "2"), kStored);
  EXPECT_EQ(read_file(path_), "1\n2\n");
}

}  // namespace
}  // namespace hello::sink::testing
