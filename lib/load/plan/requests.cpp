// What is sent, and what a valid response is.

#include <fmt/format.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "load/plan/parts.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kLargestBodyFile = 1024 * kMiB;
constexpr std::size_t kLargestScenario = 4 * kMiB;

std::string read_body_file(std::string_view flag, const std::string& path) {
  return for_flag(flag, [&] { return read_file(path, kLargestBodyFile); });
}

/// Returns the header as a result may show it.
std::string add_header(std::string_view line, Plan& plan, InputDigest& digest) {
  const bool has_colon = line.find(':') != std::string_view::npos;
  const std::string_view name = trim(take_until(line, ':'));
  const std::string_view value = trim(line);
  // The message does not repeat the text, since it may be a token.
  require(has_colon && http::is_token(name), "write it like 'Name: value'");
  http::check_request_field(name, value);
  if (iequals(name, "Connection") && iequals(value, "close")) {
    plan.client.keep_alive = false;
  } else {
    plan.workload.headers.add(name, value);
  }
  const std::string whole = fmt::format("{}: {}", name, value);
  if (shown_value("header", whole) != whole) plan.run.secrets.emplace_back(value);
  return digest.show("header", whole);
}

void plan_credentials(const Options& options, Plan& plan, InputDigest& digest) {
  std::string credentials = options.user.empty() ? plan.client.url.credentials : options.user;
  if (credentials.empty()) return;
  if (credentials.find(':') == std::string::npos) {
    require(options.user.empty(), "--user: write it like NAME:PASSWORD");
    credentials += ':';
  }
  require(!plan.workload.headers.find("Authorization"),
          "--user (or a URL's credentials) and an Authorization header contradict each other: give one");
  plan.workload.headers.add("Authorization", http::basic_authorization(credentials));
  const std::size_t colon = credentials.find(':');
  plan.run.secrets.push_back(to_base64(credentials));
  plan.run.secrets.push_back(credentials.substr(colon + 1));
  plan.config["user"] = true;
  digest.add_hidden(credentials.substr(0, colon));
  digest.add_hidden(credentials.substr(colon + 1));
}

void plan_headers(const Options& options, Plan& plan, InputDigest& digest) {
  std::vector<std::string> shown;
  shown.reserve(options.headers.size());
  for (const std::string& line : options.headers)
    shown.push_back(for_flag("header", [&] { return add_header(line, plan, digest); }));
  if (!shown.empty()) plan.config["header"] = shown;
  plan.config["keep_alive"] = plan.client.keep_alive;
  add_query_secrets(plan.client.url.target, plan.run.secrets);
  plan_credentials(options, plan, digest);
}

/// To curl and go-wrk, a body of `@FILE` is that file's content.
void warn_if_body_names_a_file(const std::string& body, Plan& plan) {
  std::error_code ignored;
  if (!body.starts_with('@') || !std::filesystem::exists(body.substr(1), ignored)) return;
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

  plan.workload.scenario_text = read_text_file(path, kLargestScenario);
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
