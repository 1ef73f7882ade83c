// What is sent, and what a valid response is.

#include <fmt/format.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "cli/standard_input.hpp"
#include "generator/plan/parts.hpp"
#include "workloads/scenario/limits.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kLargestBodyFile = 1024 * kMiB;

std::string read_body_file(std::string_view flag, const std::string& path) {
  return for_flag(flag, [&] {
    return path == "-" && flag == "body_file" ? standard_input(kLargestBodyFile)
                                              : read_file(path, kLargestBodyFile);
  });
}

/// To curl and go-wrk, a body of `@FILE` is that file's content, and `@-` is standard input.
void warn_if_body_names_a_file(const std::string& body, Plan& plan) {
  std::error_code ignored;
  if (!body.starts_with('@') || (body != "@-" && !std::filesystem::exists(body.substr(1), ignored))) return;
  plan.warnings.push_back(
      {"body_names_a_file",
       fmt::format("--body sends the text '@{0}', not that file; to send the file, write --body_file={0}",
                   printable(body.substr(1)))});
}

void plan_body(const Options& options, Plan& plan, InputDigest& digest) {
  WorkloadSettings& workload = plan.workload;
  forbid_together(options.body && options.body_file, "body", "body_file", "give one body");
  if (options.body) warn_if_body_names_a_file(*options.body, plan);
  workload.body = options.body_file ? read_body_file("body_file", *options.body_file) : options.body;
  workload.body_file = options.body_file.value_or("");
  if (options.payload_size)
    workload.payload_size = within(kPayloadBounds, "payload_size", *options.payload_size);
  if (!workload.body) return;
  plan.config["body_size"] = static_cast<std::int64_t>(workload.body->size());
  add_body_secret(*workload.body, plan.run.secrets);
  digest.add("body", *workload.body);
}

void plan_encoding(const Options& options, WorkloadSettings& workload) {
  const auto encoding =
      for_flag("encoding", [&] { return parse_encoding(options.encoding.value_or("auto")); });
  require(!encoding || workload.name == "publish", "--encoding needs --workload=publish");
  workload.encoding = encoding;
}

void plan_expectations(const Options& options, Plan& plan, InputDigest& digest) {
  WorkloadSettings& workload = plan.workload;
  workload.expected_statuses = options.expect_status.value_or(StatusSet("2xx"));
  plan.config["expect_status"] = workload.expected_statuses.text();
  if (options.expect_body_contains) {
    workload.expected_text = *options.expect_body_contains;
    require(!workload.expected_text.empty(), "--expect_body_contains is empty, so it would check nothing");
    plan.config["expect_body_contains"] = digest.show("expect_body_contains", workload.expected_text);
  }
  if (options.expect_body_file) {
    workload.expected_body = read_body_file("expect_body_file", *options.expect_body_file);
    plan.config["expect_body_file"] = printable(*options.expect_body_file);
    digest.add("expected body", *workload.expected_body);
  }
}

void plan_scenario(const Options& options, Plan& plan, InputDigest& digest) {
  const std::string& path = *options.scenario;
  require(!path.empty(), "--scenario: name a file");
  const auto forbid = [](std::string_view flag, const auto& option) {
    forbid_together(option.has_value(), "scenario", flag, "the file says what to send and what to expect");
  };
  forbid("workload", options.workload);
  forbid("payload_size", options.payload_size);
  forbid("encoding", options.encoding);
  forbid("method", options.method);
  forbid("body", options.body);
  forbid("body_file", options.body_file);
  forbid("expect_status", options.expect_status);
  forbid("expect_body_contains", options.expect_body_contains);
  forbid("expect_body_file", options.expect_body_file);
  plan.workload.name = "scenario";
  plan.workload.scenario_file = path;
  plan.config["workload"] = plan.workload.name;
  plan.config["scenario"] = printable(path.substr(path.rfind('/') + 1));
  plan_headers(options, plan, digest);

  plan.workload.scenario_text = read_text_file(path, scenario::kMaxScenarioSize);
}

}  // namespace

std::optional<notif::Encoding> parse_encoding(std::string_view text) {
  const std::size_t choice = parse_choice(text, {"json", "xml", "cbor", "auto"});
  return choice < notif::kEncodings.size() ? std::optional(notif::kEncodings[choice]) : std::nullopt;
}

std::string parse_method(std::string_view text) {
  require(text.empty() || http::is_token(text),
          fmt::format("'{}' is not a method; write it like GET or POST", printable(text)));
  return std::string(http::usual_spelling(text));
}

void plan_requests(const Options& options, Plan& plan, InputDigest& digest) {
  if (options.scenario) return plan_scenario(options, plan, digest);
  WorkloadSettings& workload = plan.workload;
  workload.name = for_flag("workload", [&] { return parse_workload(options.workload.value_or("")); });
  if (workload.name.empty() && (options.call || options.protoset)) workload.name = "grpc";
  if (workload.name.empty() && plan.client.url.websocket) workload.name = "websocket";
  if (workload.name.empty()) workload.name = options.url && !options.payload_size ? "request" : "echo";
  plan.config["workload"] = workload.name;

  workload.method = for_flag("method", [&] { return parse_method(options.method.value_or("")); });
  if (!workload.method.empty()) plan.config["method"] = workload.method;

  plan_headers(options, plan, digest);
  plan_body(options, plan, digest);
  plan_encoding(options, workload);
  plan_expectations(options, plan, digest);
}

}  // namespace hello::load
