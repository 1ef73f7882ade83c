// What only the workloads with streamed responses take.

#include "load/plan/parts.hpp"

namespace hello::load {

void plan_streams(const Options& options, Plan& plan, InputDigest&) {
  WorkloadSettings& workload = plan.workload;
  if (options.expect_messages) {
    require(workload.name == "events" || workload.name == "chat" || workload.name == "grpc",
            "--expect_messages needs --workload=events, chat or grpc");
    workload.expected_messages = within(kRequestBounds, "expect_messages", *options.expect_messages);
    plan.config["expect_messages"] = static_cast<std::int64_t>(*workload.expected_messages);
  }
}

}  // namespace hello::load
