#include "collector/sink/spool.hpp"

#include <atomic>
#include <filesystem>
#include <fstream>
#include <optional>

#include "../temporary_folder.hpp"
#include "base/errors.hpp"
#include "collector/sink/spool_files.hpp"
#include "submitter.hpp"

namespace hello::sink::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// What a `RationedSink` has taken, and how many more it will take.
struct Ration {
  std::atomic<int> left = 0;
  std::vector<std::string> taken;
};

class RationedSink final : public Sink {
 public:
  explicit RationedSink(Ration& ration) : ration_(ration) {}

  Outcome submit(std::string_view key, std::string_view record, Ticket& /*ticket*/) override {
    if (ration_.left == 0) return Outcome::kUnavailable;
    if (record.starts_with("huge")) return Outcome::kTooLarge;
    ration_.taken.push_back(std::string(key) + "=" + std::string(record));
    --ration_.left;
    return Outcome::kStored;
  }
  Status status() const override { return {ration_.left == 0 ? "down" : ""}; }
  void close(TimePoint /*deadline*/) override {}

 private:
  Ration& ration_;
};

class SpoolTest : public ::testing::Test {
 protected:
  void restart(std::uint64_t max_size = kMiB) {
    if (spool_) spool_->close(Clock::now() + kPatience);
    spool_.reset();
    spool_ = open_spool({folder_.path(), max_size}, "topic", std::make_unique<RationedSink>(ration_));
  }

  Outcome store(std::string_view record) {
    const Outcome outcome = submitter_.add(*spool_, record, /*is_patient=*/true);
    spool_->commit();
    return outcome == Outcome::kPending ? submitter_.wait().at(0) : outcome;
  }

  bool delivers(int count) {
    ration_.left = count;
    return eventually([&] { return ration_.left == 0; });
  }

  TemporaryFolder folder_;
  Ration ration_;
  Submitter submitter_;
  std::unique_ptr<Spool> spool_;
};

TEST_F(SpoolTest, DeliversInOrderAndOnceAcrossOutagesAndRestarts) {
  restart();
  for (const char* record : {"a 1", "b", "huge", "c"}) EXPECT_EQ(store(record), Outcome::kStored);
  ASSERT_TRUE(delivers(1));
  restart();
  store("d");
  ASSERT_TRUE(delivers(2));
  ASSERT_TRUE(delivers(1));
  restart();
  store("e");
  ASSERT_TRUE(delivers(1));
  EXPECT_THAT(ration_.taken, ElementsAre("key=a 1", "key=b", "key=c", "key=d", "key=e"));
  EXPECT_EQ(read_file(folder_ / "too-large.jsonl"), "huge\n");
}

TEST_F(SpoolTest, IsFullAtItsLimitUntilSomethingIsDelivered) {
  restart(/*max_size=*/40);
  EXPECT_EQ(store("12345"), Outcome::kStored);
  EXPECT_EQ(store("12345"), Outcome::kStored);
  EXPECT_EQ(spool_->status().problem, "");
  EXPECT_EQ(store("1"), Outcome::kQueueFull);
  EXPECT_THAT(spool_->status().problem, HasSubstr("--max_spool_size"));
  restart(/*max_size=*/400);
  EXPECT_EQ(spool_->status().problem, "");
  restart(/*max_size=*/40);
  EXPECT_THAT(spool_->status().problem, HasSubstr("--max_spool_size"));
  ASSERT_TRUE(delivers(1));
  EXPECT_TRUE(eventually([&] { return spool_->status().problem.empty(); }));
  EXPECT_EQ(store("1"), Outcome::kStored);
}

TEST_F(SpoolTest, SetsDamagedLinesAside) {
  restart();
  for (const char* record : {"first", "second", "third"}) store(record);
  spool_.reset();
  std::string lines = read_file(folder_ / "0000000001.spool");
  lines.replace(lines.find("second"), 6, "secOnd");
  folder_.write("0000000001.spool", "\nkey junk\n" + lines);
  restart();
  ration_.left = 100;
  spool_->close(Clock::now() + kPatience);
  EXPECT_THAT(ration_.taken, ElementsAre("key=first", "key=third"));
  EXPECT_THAT(read_file(folder_ / "damaged.txt"),
              ::testing::MatchesRegex("\nkey junk\n[0-9a-f]{8} key secOnd\n"));
}

TEST_F(SpoolTest, ADraftKeepsItsPlaceUntilItIsFinished) {
  restart();
  for (const char* record : {"a", "?b", "?unwanted", "c"}) store(record);
  ration_.left = 3;
  ASSERT_TRUE(eventually([&] { return ration_.left == 2; }));
  restart();
  spool_->finish_drafts_with([asked = 0](std::string_view, std::string_view draft) mutable {
    return ++asked < 3 ? std::nullopt : std::optional<std::string>(draft == "?b" ? "B" : "");
  });
  ASSERT_TRUE(eventually([&] { return ration_.left == 0; }));
  EXPECT_THAT(ration_.taken, ElementsAre("key=a", "key=B", "key=c"));
}

TEST_F(SpoolTest, MakesADeletedFolderAgainAndHasItsRoomBack) {
  restart(/*max_size=*/160);
  while (store("a long old record") == Outcome::kStored) continue;
  std::filesystem::remove_all(folder_.path());
  ASSERT_TRUE(eventually([&] { return spool_->status().problem.empty(); }));
  EXPECT_EQ(store("new"), Outcome::kStored);
  EXPECT_THROW(SpoolFiles(folder_.path(), "topic", kMiB), StartError);
  restart();
  ASSERT_TRUE(delivers(1));
  EXPECT_THAT(ration_.taken, ElementsAre("key=new"));
}

TEST(SpoolFolder, GivesWholeLinesAndDeletesWhatIsConsumed) {
  const TemporaryFolder folder;
  SpoolFiles files(folder.path(), "topic", /*file_size=*/4);
  for (const char* lines : {"a\nlong line\n", "b\n"}) EXPECT_EQ(files.append(lines), "");
  for (const std::string line : {"a\n", "long line\n", "b\n", ""}) {
    EXPECT_EQ(files.peek(3), line);
    files.consume(line.size());
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "0000000001.spool"));
}

TEST(SpoolFolder, GoesOnAfterATornLineALostPositionAndADeletedFile) {
  const TemporaryFolder folder;
  SpoolFiles(folder.path(), "topic", kMiB).append("a\n");
  std::ofstream(folder / "0000000001.spool", std::ios::app) << "torn";
  folder.write("position", "junk");
  SpoolFiles files(folder.path(), "topic", kMiB);
  files.append("b\n");
  EXPECT_EQ(files.peek(kKiB), "a\nb\n");

  std::filesystem::remove(folder / "0000000001.spool");
  files.append("c\n");
  EXPECT_EQ(files.peek(kKiB), "");
  EXPECT_EQ(files.peek(kKiB), "c\n");
  EXPECT_EQ(files.size(), 2);
}

}  // namespace
}  // namespace hello::sink::testing
