#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/random.hpp"
#include "support/notifications.hpp"

namespace hello::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Storage : public testing::Test {
 protected:
  void expect_each_once(const std::string& lines) const {
    const std::multiset<std::uint64_t> stored = stored_ids(lines);
    EXPECT_EQ(std::adjacent_find(stored.begin(), stored.end()), stored.end()) << "a record is repeated";
    EXPECT_TRUE(std::ranges::includes(stored, publishers_.acknowledged())) << "a record is missing";
  }

  TempFolder files_;
  std::string path_ = files_.path("records");
  Arguments flags_ = {"--sink=file:" + path_};
  Publishers publishers_;
};

TEST_F(Storage, NothingAcknowledgedIsLostToRepeatedKills) {
  Random random(1);
  for (int round = 0; round < 10; ++round) {
    HelloServer server(flags_);
    publishers_.start(server, 16);
    ASSERT_TRUE(publishers_.get_acknowledged(100 + random.below(400)));
    EXPECT_EQ(server.stop(SIGKILL).status, 128 + SIGKILL);
    publishers_.stop();
  }
  HelloServer(flags_).stop();
  expect_each_once(read_file(path_));
  EXPECT_EQ(publishers_.deferred(), 0);
}

TEST_F(Storage, TerminationUnderLoadAnswersAllThatItStored) {
  HelloServer server(flags_);
  publishers_.start(server, 16);
  ASSERT_TRUE(publishers_.get_acknowledged(300));
  EXPECT_EQ(server.stop().status, 0);
  publishers_.stop();
  expect_each_once(read_file(path_));
  EXPECT_EQ(stored_ids(read_file(path_)).size(), publishers_.acknowledged().size());
}

TEST_F(Storage, RotationUnderLoadLosesNeitherRecordsNorConnections) {
  HelloServer server(flags_);
  publishers_.start(server, 8);
  ASSERT_TRUE(publishers_.get_acknowledged(100));
  std::filesystem::rename(path_, path_ + ".1");
  server.process().signal(SIGHUP);
  ASSERT_TRUE(
      eventually([&] { return std::filesystem::exists(path_) && std::filesystem::file_size(path_) > 0; }));
  EXPECT_GE(server.metric("hello_connections"), 9);
  publishers_.stop();
  expect_each_once(read_file(path_ + ".1") + read_file(path_));
}

TEST_F(Storage, ATornLineIsSetAsideAndASecondServerRefused) {
  files_.write("records", R"({"format":1,"rec)");
  HelloServer server(flags_);
  const Outcome second = run(Arguments{hello_program(), "--port=0"} + flags_);
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("in use by another server"));

  EXPECT_EQ(relay(server, notification(1)).status, 204);
  EXPECT_THAT(stored_ids(read_file(path_)), ElementsAre(1));
  EXPECT_EQ(read_file(path_ + ".torn"), "{\"format\":1,\"rec\n");
  EXPECT_THAT(server.stop().err, HasSubstr("records.torn"));
}

TEST_F(Storage, AFailedWriteIs503AndHealsByItself) {
  HelloServer server(flags_);
  const auto limit_file_size = [&](rlim_t size) {
    const rlimit limit{size, RLIM_INFINITY};
    ASSERT_EQ(::prlimit(server.process().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  EXPECT_EQ(relay(server, notification(1)).status, 204);
  limit_file_size(50'000);
  for (int attempt = 0; attempt < 5; ++attempt) {
    const CurlResponse refused = relay(server, notification(2, "json", std::string(60'000, 'x')));
    EXPECT_EQ(refused.status, 503);
    EXPECT_THAT(refused.header, HasSubstr("retry-after: "));
    EXPECT_THAT(refused.body, HasSubstr("File too large"));
  }
  EXPECT_THAT(stored_ids(read_file(path_)), ElementsAre(1));
  EXPECT_EQ(server.curl("/healthz").status, 503);
  EXPECT_EQ(server.metric("hello_sink_up"), 0);
  EXPECT_EQ(server.metric(R"(hello_notifications_total{encoding="json",outcome="unavailable"})"), 5);

  limit_file_size(RLIM_INFINITY);
  EXPECT_TRUE(eventually([&] { return server.curl("/healthz").status == 200; }));
  EXPECT_EQ(relay(server, notification(3)).status, 204);
  EXPECT_THAT(stored_ids(read_file(path_)), ElementsAre(1, 3));
  const std::string log = server.stop().err;
  EXPECT_THAT(log, ::testing::ContainsRegex("until this passes: [^\n]*File too large"));
  EXPECT_EQ(log.find("until this passes"), log.rfind("until this passes"));
  EXPECT_THAT(log, ::testing::ContainsRegex("https-notif from 127.0.0.1: 503: [^\n]*File too large"));
}

TEST_F(Storage, AStuckReaderNeitherHoldsPublishersNorTheShutdown) {
  ASSERT_EQ(::mkfifo(path_.c_str(), 0600), 0);
  const Descriptor unread(::open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const HelloServer server(flags_);
  const CurlResponse stuck = relay(server, notification(1, "json", std::string(2 << 20, 'x')));
  EXPECT_EQ(stuck.status, 503);
  EXPECT_THAT(stuck.body, HasSubstr("not finished within 5"));
  EXPECT_EQ(server.curl("/").status, 200);
}

}  // namespace
}  // namespace hello::e2e
