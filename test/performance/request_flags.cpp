#include <fmt/format.h>
#include <gflags/gflags.h>

#include "base/files.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "run_flags.hpp"

DEFINE_string(workload, "",
              "echo, ack, request or publish. Default: echo, or request for a URL without --payload_size.");
DEFINE_string(scenario, "", "JSON file of steps to send and check, in place of a workload.");
DEFINE_string(payload_size, "",
              "Size of each generated body, up to 16MiB. Default: 2000; for publish, one small event.");
DEFINE_string(encoding, "auto", "For publish: json, xml or cbor. auto asks /capabilities.");
DEFINE_string(method, "", "Default: GET, or POST with a body.");
DEFINE_string(header, "", "'Name: value'.");
DEFINE_string(user, "", "NAME:PASSWORD, for Basic authentication.");
DEFINE_string(body, "", "The request's body.");
DEFINE_string(body_file, "", "File to send, unchanged, as the body.");
DEFINE_string(expect_status, "2xx", "The valid statuses, like 200, 2xx or 200,404.");
DEFINE_string(expect_body_contains, "", "Text that a valid body holds.");
DEFINE_string(expect_body_file, "", "File that a valid body equals, byte for byte.");

namespace hello::performance {
namespace {

constexpr std::size_t kLargestBodyFile = 1024 * kMiB;

std::string read_body_file(const std::string& path) {
  return read_file(path, kLargestBodyFile);
}

/// Returns the header as a result may show it.
std::string add_header(std::string_view line, RunPlan& plan) {
  const bool has_colon = line.find(':') != std::string_view::npos;
  const std::string_view name = trim(take_until(line, ':'));
  const std::string_view value = trim(line);
  // The text is not repeated, since it may be a token.
  if (!has_colon || !http::is_token(name)) throw UsageError("write it like 'Name: value'");
  http::check_request_field(name, value);
  if (iequals(name, "Connection") && iequals(value, "close")) {
    plan.client.keep_alive = false;
  } else {
    plan.workload.headers.add(name, value);
  }
  const std::string whole = fmt::format("{}: {}", name, value);
  const std::string shown = shown_value("header", whole);
  if (shown != whole) plan.run.secrets.emplace_back(value);
  return printable(shown);
}

void read_headers(const CommandLine& command_line, RunPlan& plan) {
  std::vector<std::string> shown;
  for (const std::string& line : command_line.values("header")) {
    shown.push_back(for_flag("header", [&] { return add_header(line, plan); }));
  }
  if (!shown.empty()) plan.config["header"] = shown;
  plan.config["keep_alive"] = plan.client.keep_alive;

  add_query_secrets(plan.client.url.target, plan.run.secrets);

  std::string credentials = FLAGS_user.empty() ? plan.client.url.credentials : FLAGS_user;
  if (credentials.empty()) return;
  if (!FLAGS_user.empty() && credentials.find(':') == std::string::npos)
    throw UsageError("--user: write it like NAME:PASSWORD");
  if (credentials.find(':') == std::string::npos) credentials += ':';
  if (plan.workload.headers.find("Authorization")) {
    throw UsageError(
        "--user (or a URL's credentials) and an Authorization header contradict each other: give one");
  }
  plan.workload.headers.add("Authorization", http::basic_authorization(credentials));
  plan.run.secrets.push_back(to_base64(credentials));
  plan.run.secrets.push_back(credentials.substr(credentials.find(':') + 1));
  plan.config["user"] = true;
}

void read_body(const CommandLine& command_line, RunPlan& plan) {
  load::WorkloadSettings& workload = plan.workload;
  command_line.forbid_together("body", "body_file", "give one body");
  if (command_line.given("body")) workload.body = FLAGS_body;
  if (command_line.given("body_file")) workload.body = PARSE_FLAG(body_file, read_body_file);
  workload.body_file = FLAGS_body_file;
  if (command_line.given("payload_size"))
    workload.payload_size = PARSE_FLAG(payload_size, size_between(0, 16 * kMiB));
  if (!workload.body) return;
  plan.config["body_size"] = static_cast<std::int64_t>(workload.body->size());
  add_body_secret(*workload.body, plan.run.secrets);
}

void read_encoding(load::WorkloadSettings& workload) {
  const std::size_t choice = for_flag("encoding", [] {
    return parse_choice(FLAGS_encoding, {"json", "xml", "cbor", "auto"});
  });
  if (choice == notif::kEncodings.size()) return;
  if (workload.name != "publish") throw UsageError("--encoding needs --workload=publish");
  workload.encoding = notif::kEncodings[choice];
}

void read_expectations(const CommandLine& command_line, RunPlan& plan) {
  load::WorkloadSettings& workload = plan.workload;
  workload.expected_statuses = for_flag("expect_status", [] { return load::StatusSet(FLAGS_expect_status); });
  plan.config["expect_status"] = workload.expected_statuses.text();
  workload.expected_text = FLAGS_expect_body_contains;
  if (command_line.given("expect_body_contains")) {
    if (workload.expected_text.empty())
      throw UsageError("--expect_body_contains is empty, so it would check nothing");
    plan.config["expect_body_contains"] = printable(without_secrets(workload.expected_text));
  }
  if (command_line.given("expect_body_file")) {
    workload.expected_body = PARSE_FLAG(expect_body_file, read_body_file);
    plan.config["expect_body_file"] = printable(FLAGS_expect_body_file);
  }
}

void read_scenario(const CommandLine& command_line, RunPlan& plan) {
  if (FLAGS_scenario.empty()) throw UsageError("--scenario: name a file");
  for (const char* flag : {"workload", "payload_size", "encoding", "method", "body", "body_file",
                           "expect_status", "expect_body_contains", "expect_body_file"}) {
    command_line.forbid_together("scenario", flag, "the file says what to send and what to expect");
  }
  plan.workload.name = "scenario";
  plan.workload.scenario_file = FLAGS_scenario;
  plan.config["workload"] = plan.workload.name;
  plan.config["scenario"] = printable(FLAGS_scenario.substr(FLAGS_scenario.rfind('/') + 1));
  read_headers(command_line, plan);
}

}  // namespace

FlagGroup request_flag_group() {
  return {"Requests and checks",
          {"workload", "scenario", "payload_size", "encoding", "method", "header", "user", "body",
           "body_file", "expect_status", "expect_body_contains", "expect_body_file"}};
}

void read_request(const CommandLine& command_line, RunPlan& plan) {
  if (command_line.given("scenario")) return read_scenario(command_line, plan);
  load::WorkloadSettings& workload = plan.workload;
  const bool is_plain_request = has_url(command_line) && !command_line.given("payload_size");
  workload.name = !FLAGS_workload.empty() ? to_lower(trim(FLAGS_workload))
                  : is_plain_request      ? "request"
                                          : "echo";
  plan.config["workload"] = workload.name;

  if (!FLAGS_method.empty() && !http::is_token(FLAGS_method)) {
    throw UsageError(
        fmt::format("--method: '{}' is not a method; write it like GET or POST", printable(FLAGS_method)));
  }
  workload.method = http::usual_spelling(FLAGS_method);
  if (!workload.method.empty()) plan.config["method"] = workload.method;

  read_headers(command_line, plan);
  read_body(command_line, plan);
  read_encoding(workload);
  read_expectations(command_line, plan);
}

}  // namespace hello::performance
