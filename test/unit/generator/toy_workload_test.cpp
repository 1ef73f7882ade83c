// A workload that the product knows nothing of, with one flag and one figure, reaches every command and
// report.

#include <gmock/gmock.h>

#include "../findings.hpp"
#include "../simulated_server.hpp"
#include "judge/verdict.hpp"
#include "live/metrics_server.hpp"
#include "live/view.hpp"
#include "planning.hpp"
#include "report/comparison.hpp"
#include "report/run_report.hpp"
#include "report/sweep_report.hpp"
#include "results/merge.hpp"
#include "results/result_json.hpp"
#include "workloads/common/http_workload.hpp"

namespace hello::load::toy {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr Flag<count_in<1, 100>> kBoxSize{
    {"box_size", "How many toys an order is for.", "1", Option::kRecorded}};

class ToyWorkload final : public HttpWorkload {
 public:
  explicit ToyWorkload(Planning& planning)
      : HttpWorkload(planning), box_size_(planning.arguments[kBoxSize]) {}

  std::unique_ptr<User> make_user(UserPlace) const override {
    return std::make_unique<RepeatingUser<Order>>(basis_, PreparedRequest{&request_, &expectation_}, *this);
  }

 private:
  struct Order final : Request {
    Order(const RequestBasis& basis, Sender& sender, const ToyWorkload& owner)
        : Request(basis, sender), workload(owner) {}

    void succeed(const Recorder::Success& success, TimePoint end) override {
      attempt.recorder().count(workload.toys_, workload.box_size_, end);
      Request::succeed(success, end);
    }

    const ToyWorkload& workload;
  };

  const std::uint64_t box_size_;
  const http::ClientRequest request_ = basis_.request("POST");
  const Expectation expectation_;
  const stats::FigureIndex toys_ = declare(traits.figures, {.name = "toys",
                                                            .label = "Toys",
                                                            .kind = stats::Figure::Kind::kCount,
                                                            .unit = "sold",
                                                            .rate_name = "toy_rate",
                                                            .is_by_second = true});
};

class ToyShop : public testing::Test {
 protected:
  ToyShop() { table_.push_back({"toy", make_workload<ToyWorkload>, {kBoxSize}}); }

  Plan plan(const Arguments& arguments) const {
    return make_plan(CommandLine(run_spec(table_), arguments), table_);
  }

  /// 10 orders a second, saved and read again.
  stats::Result run(const Arguments& arguments) {
    const Plan planned =
        plan(Arguments{"http://shop/", "--workload=toy", "--rate=10", "-d3s", "-t1"} + arguments);
    net::Simulation simulation;
    const SimulatedServer server(simulation, SimulatedServer::echo(1ms));
    const auto loop = simulation.make_loop();
    RunEnvironment environment{*loop, [&] { return simulation.make_loop(); }};
    environment.on_progress = [this](std::size_t, const stats::Progress& progress) {
      snapshot_.progress = progress;
      return true;
    };
    const http::Target target = SimulatedServer::target();
    const Group group{planned.load, target, *planned.workload};
    stats::Result result = run_in(environment, planned.run, {&group, 1}).front();
    result.config = planned.config;
    return stats::from_json(to_json(result));
  }

  WorkloadTable table_ = workload_table();
  live::Snapshot snapshot_;
};

TEST_F(ToyShop, ItsFlagIsInTheHelpAndTheSettingsAndIsForItAlone) {
  EXPECT_THAT(run_spec(table_).help(), ContainsRegex("--workload=toy.*--box_size.*How many toys"));
  EXPECT_EQ(stats::config_number(run({"--box_size=3"}).config, "box_size"), 3);
  EXPECT_THAT([&] { plan({"http://shop/", "--box_size=3"}); },
              testing::ThrowsMessage<UsageError>(HasSubstr("it is for --workload=toy")));
}

TEST_F(ToyShop, ThresholdsJudgeItsFigure) {
  const auto verdict = [&](const std::string& limits) {
    const stats::Result result = run({"--box_size=3", "--threshold=" + limits});
    return judge(result, thresholds_of(result)).summary();
  };
  EXPECT_EQ(verdict("toys.rate>=30,toys.count>=90"), "every threshold was met");
  EXPECT_EQ(verdict("toys.count>90"), "missed toys.count>90: was 90");
  EXPECT_THROW(plan({"http://shop/", "--threshold=toys.rate>1"}), UsageError);
}

TEST_F(ToyShop, ShardsAddItUp) {
  stats::ShardMerger merger;
  for (const char* shard : {"--shard=0/2", "--shard=1/2"}) {
    stats::Result part = run({"--box_size=3", shard});
    EXPECT_EQ(figure_of(part, "toys").count, 45U);
    part.started_at = {};
    merger.add(part, shard);
  }
  EXPECT_EQ(figure_of(merger.merged(), "toys").count, 90U);
}

TEST_F(ToyShop, EveryReportShowsIt) {
  const stats::Result result = run({"--box_size=3"});
  const stats::Verdict verdict = judge(result, {});
  EXPECT_THAT(report::run_text(result, verdict), ContainsRegex("Toys +90 sold[^\n]*30.0"));
  EXPECT_THAT(report::run_page(result, verdict), ContainsRegex("Toys.*90 sold"));
  EXPECT_THAT(report::intervals_csv(result), ContainsRegex("^[^\n]*,toy_rate\r?\n[^\n]*,30\r?\n"));
  EXPECT_THAT(live::view_rows(snapshot_, {100, 30}), testing::Contains(ContainsRegex("^Toys +30.0/s")));
  EXPECT_THAT(live::metrics_text({std::make_shared<live::Snapshot>(snapshot_)}),
              ContainsRegex("\nperformance_toys_total [1-9]"));

  report::SweepBuilder study;
  study.add(result, "a");
  study.add(run({"--box_size=7"}), "b");
  EXPECT_THAT(report::sweep_csv(std::move(study).finish()),
              ContainsRegex("^box_size,[^\n]*,toy_rate,.*\n7,[^\n]*,70,"));
}

TEST_F(ToyShop, ACompareFailsWhenItFalls) {
  const std::vector<stats::Result> many(3, run({"--box_size=10"}));
  const std::vector<stats::Result> few(3, run({"--box_size=5"}));
  const stats::RegressionLimits limits("5%");
  EXPECT_THAT(report::comparison_text(compare_saved({{"", many, few}}, limits)),
              ContainsRegex("FAILED: toy_rate is 50.0% worse"));
  EXPECT_EQ(compare_saved({{"", few, many}}, limits).outcome, stats::Comparison::Outcome::kPassed);
}

}  // namespace
}  // namespace hello::load::toy
