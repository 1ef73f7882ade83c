#include <gmock/gmock.h>

#include "net/system_loop.hpp"
#include "simulation/simulation.hpp"

namespace hello::net {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TEST(DrivenClock, TimersExpireInOrderAtTheirExactTimes) {
  Simulation simulation;
  const auto loop = simulation.make_loop();
  const TimePoint start = loop->now();
  std::vector<Duration> expiries;
  const auto note = [&] { expiries.push_back(loop->now() - start); };
  Timer late(*loop, note), early(*loop, note), soon(*loop, note), cancelled(*loop, note);
  late.start_after(1s);
  late.start_after(24h);
  early.start_after(1ns);
  soon.start_soon();
  cancelled.start_after(1s);
  cancelled.cancel();
  simulation.run_for(48h);
  EXPECT_THAT(expiries, ElementsAre(0ns, 1ns, 24h));
  EXPECT_EQ(loop->now() - start, 48h);
}

TEST(DrivenClock, AFrozenLoopCatchesUpAfterwards) {
  Simulation simulation;
  const auto frozen = simulation.make_loop();
  const auto other = simulation.make_loop();
  const TimePoint start = simulation.now();
  std::vector<Duration> expiries;
  const auto note = [&] { expiries.push_back(simulation.now() - start); };
  Timer first(*frozen, note), second(*other, note);
  first.start_after(1s);
  second.start_after(2s);
  simulation.freeze(*frozen, 5s);
  simulation.run_for(10s);
  EXPECT_THAT(expiries, ElementsAre(2s, 5s));
}

TEST(DrivenClock, WaitingForNothingIsAnError) {
  Simulation simulation;
  EXPECT_THROW(simulation.make_loop()->run(), std::logic_error);
}

/// What holds for the real loop and the simulated one alike.
class AnyLoop : public testing::TestWithParam<bool> {
 protected:
  Simulation simulation_;
  std::unique_ptr<EventLoop> loop_ = GetParam() ? simulation_.make_loop() : make_system_loop();
};
INSTANTIATE_TEST_SUITE_P(, AnyLoop, testing::Bool(),
                         [](const auto& test) { return test.param ? "simulated" : "real"; });

TEST_P(AnyLoop, ATimerIsNeverEarly) {
  for (const Duration delay : {Duration(30us), Duration(900us), Duration(3500us)}) {
    const TimePoint due = loop_->now() + delay;
    Timer timer(*loop_, [&] { loop_->stop(); });
    timer.start_at(due);
    loop_->run();
    EXPECT_GE(loop_->now(), due);
  }
}

TEST_P(AnyLoop, RunsWhatIsPostedInOrder) {
  std::vector<int> order;
  loop_->run_in_background(nullptr);
  for (int i = 0; i < 1000; ++i) loop_->post([&order, i] { order.push_back(i); });
  loop_->stop();
  loop_->join();
  EXPECT_EQ(order.size(), 1000U);
  EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST_P(AnyLoop, AnExceptionEndsABackgroundRun) {
  std::string message;
  loop_->run_in_background([&](const std::exception& error) { message = error.what(); });
  loop_->post([] { throw std::runtime_error("broken"); });
  loop_->join();
  EXPECT_EQ(message, "broken");
}

}  // namespace
}  // namespace hello::net
