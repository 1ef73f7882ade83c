#include "collector/sink/line_sink.hpp"

#include <atomic>
#include <semaphore>

#include "submitter.hpp"

namespace hello::sink::testing {
namespace {

using ::testing::HasSubstr;
using enum Outcome;

/// Each append waits until the test lets it finish.
struct Gate {
  std::counting_semaphore<> finishes{0};
  std::atomic<int> begun = 0;
  std::vector<std::string> appends;
};

class GatedOutput final : public Output {
 public:
  explicit GatedOutput(std::shared_ptr<Gate> gate) : gate_(std::move(gate)) {}

  std::string append(std::string_view lines) override {
    gate_->appends.emplace_back(lines);
    ++gate_->begun;
    while (!gate_->finishes.try_acquire()) std::this_thread::sleep_for(1ms);
    return {};
  }

  bool has_recovered(std::size_t /*size*/) override { return true; }

 private:
  std::shared_ptr<Gate> gate_;
};

class LineSink : public ::testing::Test {
 protected:
  /// Leaves the writer inside its first append.
  void start(const Settings& settings) {
    sink_ = make_line_sink(std::make_unique<GatedOutput>(gate_), settings);
    ASSERT_EQ(submitter_.add(*sink_, "first"), kPending);
    sink_->commit();
    ASSERT_TRUE(eventually([&] { return gate_->begun == 1; }));
  }

  std::shared_ptr<Gate> gate_ = std::make_shared<Gate>();
  Submitter submitter_;
  Submitter other_;
  std::unique_ptr<Sink> sink_;
};

TEST_F(LineSink, WaitingRecordsShareOneAppendAndOneCallForEachListener) {
  start({.timeout = kPatience});
  submitter_.add(*sink_, "a");
  other_.add(*sink_, "b");
  submitter_.add(*sink_, "c");
  other_.add(*sink_, "d");
  EXPECT_EQ(submitter_.calls(), 0);
  EXPECT_EQ(sink_->status().queued_records, 5);

  gate_->finishes.release(2);
  EXPECT_EQ(submitter_.wait(), Outcomes(3, kStored));
  EXPECT_EQ(other_.wait(), Outcomes(2, kStored));
  EXPECT_THAT(gate_->appends, ::testing::ElementsAre("first\n", "a\nb\nc\nd\n"));
  EXPECT_EQ(other_.calls(), 1);
}

TEST_F(LineSink, AFullQueueRefusesAndRecovers) {
  start({.max_queued_size = 10, .timeout = kPatience});
  EXPECT_EQ(submitter_.add(*sink_, "abc"), kPending);
  EXPECT_EQ(submitter_.add(*sink_, "d"), kQueueFull);
  gate_->finishes.release(3);
  EXPECT_EQ(submitter_.wait(), Outcomes(2, kStored));
  EXPECT_EQ(submitter_.store(*sink_, "longer than the whole queue"), kStored);
}

TEST_F(LineSink, AStalledWriteFailsItsRecordsUntilItEnds) {
  start({.timeout = 1s});
  EXPECT_EQ(submitter_.wait(), Outcomes{kUnavailable});
  EXPECT_THAT(sink_->status().problem, HasSubstr("not finished within 1"));
  EXPECT_EQ(submitter_.add(*sink_, "refused"), kUnavailable);

  gate_->finishes.release(2);
  EXPECT_TRUE(eventually([&] { return sink_->status().problem.empty(); }));
  EXPECT_EQ(submitter_.store(*sink_, "later"), kStored);
}

TEST_F(LineSink, PatientRecordsOutlastAStall) {
  start({.timeout = 1s});
  other_.add(*sink_, "a", /*is_patient=*/true);
  submitter_.add(*sink_, "impatient");
  submitter_.wait();
  EXPECT_EQ(other_.add(*sink_, "b", /*is_patient=*/true), kPending);
  gate_->finishes.release(2);
  EXPECT_EQ(other_.wait(), Outcomes(2, kStored));
  EXPECT_THAT(gate_->appends, ::testing::ElementsAre("first\n", "a\nb\n"));
}

TEST_F(LineSink, ClosingFlushes) {
  start({.timeout = kPatience});
  submitter_.add(*sink_, "uncommitted");
  gate_->finishes.release(2);
  sink_->close(Clock::now() + kPatience);
  EXPECT_EQ(submitter_.wait(), Outcomes(2, kStored));
  EXPECT_EQ(submitter_.add(*sink_, "late"), kUnavailable);
}

TEST_F(LineSink, ClosingGivesUpAtItsDeadline) {
  start({.timeout = 1h});
  submitter_.add(*sink_, "waiting");
  sink_->close(Clock::now() + 20ms);
  EXPECT_EQ(submitter_.wait(), Outcomes(2, kUnavailable));

  const int calls = submitter_.calls();
  sink_.reset();
  gate_->finishes.release();
  EXPECT_TRUE(eventually([&] { return gate_.use_count() == 1; }));
  EXPECT_EQ(submitter_.calls(), calls);
}

}  // namespace
}  // namespace hello::sink::testing
